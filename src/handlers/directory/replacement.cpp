#include "handlers/directory/replacement.hpp"

#include <unistd.h>

#include "base/errors.hpp"
#include "base/os/file_system.hpp"
#include "base/os/paths.hpp"
#include "base/os/temporary_folder.hpp"

namespace agents::handlers {

Result<Replacement> Replacement::create(const File& folder, mode_t mode) {
  Replacement replacement(folder);
  replacement.nameless_ = create_nameless(folder, mode);
  if (replacement.nameless_.descriptor() < 0) {
    replacement.staged_.emplace(TRY(StagedFile::create(folder, mode)));
  }
  return replacement;
}

Result<void> Replacement::publish(const std::string& name, const fs::path& scratch) {
  if (staged_) return staged_->publish_durably(name);
  const auto move = [&](const File& anteroom, const std::string& temporary) {
    return rename(anteroom, temporary, name);
  };
  TRY(publish_by(move, name, scratch));
  return {};
}

Result<bool> Replacement::publish_over(const WriterWatch& watched, const std::string& name,
                                       const fs::path& scratch) {
  const Stat expected = TRY(watched.file().status());
  if (watched.has_seen_writer()) return false;
  if (staged_) return publish(name, scratch).map([] { return true; });
  // Only after the swap is it certain what has lost the name, and who was on the way to it.
  const auto move = [&](const File& anteroom, const std::string& temporary) -> Result<bool> {
    if (watched.has_seen_writer()) return false;
    if (!swap_entries(anteroom, temporary, *folder_, name)) {
      return errno == ENOENT ? false : rename(anteroom, temporary, name);
    }
    const std::optional<Stat> displaced = examine(anteroom, temporary).value_or(std::nullopt);
    if (displaced && displaced->st_ino == expected.st_ino && !watched.has_seen_writer())
      return true;
    if (swap_entries(anteroom, temporary, *folder_, name)) return false;
    return cannot("put back", folder_->name_of(name));
  };
  return publish_by(move, name, scratch);
}

Result<bool> Replacement::rename(const File& anteroom, const std::string& temporary,
                                 const std::string& name) const {
  const std::string path = folder_->name_of(name);
  if (::renameat(anteroom.descriptor(), temporary.c_str(), folder_->descriptor(), name.c_str()) ==
      0) {
    return true;
  }
  return cannot("replace", path);
}

Result<bool> Replacement::publish_by(const Move& move, const std::string& name,
                                     const fs::path& scratch) {
  TRY(nameless_.sync());
  const auto own = TemporaryFolder::create(scratch);
  const auto outside = own.and_then([](const auto& folder) { return open_folder(folder.path()); });
  const std::string temporary = temporary_name();
  const auto name_in = [&](const File& folder) { return give_name(nameless_, folder, temporary); };
  const std::string path = folder_->name_of(name);
  const File& anteroom = outside && name_in(*outside) ? *outside : *folder_;
  if (&anteroom == folder_ && !name_in(anteroom)) return cannot("create", path);
  Result<bool> moved = move(anteroom, temporary);
  ::unlinkat(anteroom.descriptor(), temporary.c_str(), 0);
  TRY(nameless_.sync());  // Its count of names.
  TRY(folder_->sync());
  return moved;
}

}  // namespace agents::handlers
