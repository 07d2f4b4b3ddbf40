#include "engines/file_mark.hpp"

#include <algorithm>

#include "base/os/file_system.hpp"
#include "base/os/file_times.hpp"

namespace agents::engines {

// After a power cut, a file may have its new times and its old bytes. After the clock was set
// back, a time may come twice.
FileMark::FileMark() {
  const std::optional<std::string> epoch = clock_epoch();
  if (epoch) add_text(*epoch);
  spoiled_ = !epoch;
}

void FileMark::add_file(int descriptor) {
  Stat status{};
  if (::fstat(descriptor, &status) != 0 || !stamps_every_write(descriptor)) spoil();
  if (status.st_ctim.tv_nsec == 0) spoil();  // The file system may keep only whole seconds.
  facts_.number(status.st_dev).number(status.st_ino);
  facts_.number(static_cast<std::uint64_t>(status.st_size));
  for (const std::timespec& each : {status.st_mtim, status.st_ctim}) {
    facts_.number(static_cast<std::uint64_t>(each.tv_sec));
    facts_.number(static_cast<std::uint64_t>(each.tv_nsec));
  }
  files_.push_back({descriptor, status.st_ctim});
}

bool FileMark::equals(const FileMark& other) const {
  return !spoiled_ && !other.spoiled_ && facts_.bytes() == other.facts_.bytes();
}

bool FileMark::vouches_for(const Manifest* previous, ChunkStore& store) const {
  // Only reading the files brings a lost chunk back.
  if (spoiled_ || previous == nullptr || store.any_lost()) return false;
  const Result<Node> root = store.get_node(previous->root);
  return root && root->payload.ends_with(digest_with(*previous).view());
}

void FileMark::settle() {
  settled_ = !spoiled_ && std::ranges::all_of(files_, [](const Watched& file) {
    return wait_for_tick_after(file.time) && wait_for_writes(file.descriptor) &&
           make_writes_show(file.descriptor);
  });
}

std::string FileMark::seal(const Manifest& manifest) const {
  return settled_ && !spoiled_ ? std::string(digest_with(manifest).view()) : std::string();
}

Digest FileMark::digest_with(const Manifest& manifest) const {
  Encoder all = facts_;
  all.text(manifest.format).raw(manifest.state.view());
  return Digest::of(all.choice(manifest.condition).number(manifest.size).bytes());
}

}  // namespace agents::engines
