#include "tree/content.hpp"

#include <algorithm>
#include <chrono>

#include "base/errors.hpp"
#include "base/os/file_system.hpp"
#include "base/streams.hpp"
#include "base/text.hpp"
#include "store/cut_blob.hpp"
#include "tree/holes.hpp"

namespace agents::tree {
namespace {

constexpr int kAttempts = 3;

bool has_settled(const Stamp& stamp, std::int64_t scanned_ns) {
  constexpr std::int64_t kStampResolutionNs = 2'000'000'000;
  return scanned_ns > 0 && stamp.changed_ns < scanned_ns - kStampResolutionNs;
}

Result<Digest> store_bytes(const store::ReadAt& read, const Entry& entry, const Entry* previous,
                           const Job& job) {
  if (!entry.is_blob()) {
    std::string bytes(entry.size, '\0');
    TRY(read(0, bytes));
    job.context.advance(bytes.size());
    return job.store.put(bytes);
  }
  const store::Blob earlier =
      previous != nullptr && previous->is_blob()
          ? store::load_blob(previous->link, job.store).value_or(store::Blob())
          : store::Blob();
  const store::Source source = store::Source::of(entry.size, read);
  return store::save_blob(TRY(store::capture_by_content(source, earlier, job)), job.store);
}

}  // namespace

Result<bool> capture_content(const File& folder, Entry& entry, const Entry* previous,
                             std::int64_t scanned_ns, const Job& job) {
  // An empty file may be a database about to get its first page, so it is not opened for reading.
  // O_NONBLOCK, in case a pipe has just taken its name.
  const File file =
      TRY(folder.open_child(entry.name, entry.size == 0 ? kReferenceOnly : O_RDONLY | O_NONBLOCK));
  entry.attributes = TRY(read_attributes(file));
  if (entry.size == 0) {
    entry.holes.emplace();
    entry.state = entry.link = TRY(job.store.put({}));
    return true;
  }
  entry.stamp_is_blind = has_settled(entry.stamp, scanned_ns) && !make_writes_show(file);
  for (int attempt = 1;; ++attempt) {
    const auto stored = store_bytes(store::reader_of(file), entry, previous, job);
    const bool shrank = !stored && stored.error().code == ErrorCode::kConflict;
    if (!shrank || attempt == kAttempts) entry.state = entry.link = TRY(stored);

    const Stat status = TRY(file.status());
    const auto size = static_cast<std::uint64_t>(status.st_size);
    const bool steady = !shrank && Stamp::of(status) == entry.stamp && size == entry.size;
    if (steady || attempt == kAttempts) {
      entry.holes = find_holes(file, status);
      return steady;
    }
    entry.stamp = Stamp::of(status);
    entry.size = size;
    entry.permissions = Permissions::of(status);
    entry.attributes = TRY(read_attributes(file));
  }
}

Result<Digest> store_file(const store::ReadAt& read, std::uint64_t size, const Job& job) {
  return store_bytes(read, {.size = size}, nullptr, job);
}

bool is_stamp_sound(const Entry& file, std::int64_t scanned_ns) {
  return file.attributes && !file.stamp_is_blind && has_settled(file.stamp, scanned_ns);
}

Result<Entry> new_file(std::string_view bytes, const Permissions& permissions, const Job& job) {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  Entry file{.permissions = permissions,
             .size = bytes.size(),
             .stamp = {.modified_ns = std::chrono::nanoseconds(now).count()}};
  const auto read = [bytes](std::uint64_t offset, std::span<char> buffer) {
    bytes.copy(buffer.data(), buffer.size(), offset);
    return Result<void>();
  };
  file.state = file.link = TRY(store_bytes(read, file, nullptr, job));
  return file;
}

Result<store::Blob> blob_of(const Entry& file, ChunkStore& store) {
  if (file.is_blob()) return store::load_blob(file.link, store);
  if (file.size == 0) return store::Blob();
  return store::Blob{.size = file.size, .chunk_size = file.size, .chunks = {file.link}};
}

Result<bool> have_same_bytes(const Entry& one, const Entry& other, const Job& job) {
  if (one.same_content(other)) return true;
  if (!one.is_blob() || !other.is_blob() || one.size != other.size) return false;
  return store::hold_the_same(one.link, other.link, job);
}

bool is_content_lost(const Entry& file, ChunkStore& store) {
  if (!store.any_lost()) return false;
  if (!file.is_blob()) return store.is_lost(file.link);
  const auto blob = store::load_blob(file.link, store);
  return !blob || std::ranges::any_of(blob->chunks, [&](auto& id) { return store.is_lost(id); });
}

Result<void> stream_content(const Entry& file, const ByteSink& sink, const Job& job) {
  if (file.is_blob()) {
    return store::stream_blob(TRY(store::load_blob(file.link, job.store)), sink, job);
  }
  job.context.advance(file.size);
  return sink(TRY(job.store.get(file.link)));
}

Result<void> stream_in_blocks(const Entry& file, const ByteSink& sink, const Job& job) {
  std::string held;
  const auto pass_on = [&](std::string_view bytes) -> Result<void> {
    held += bytes;
    const std::size_t whole = held.size() - (held.size() % kBlockSize);
    TRY(sink(std::string_view(held).substr(0, whole)));
    held.erase(0, whole);
    return {};
  };
  TRY(stream_content(file, pass_on, job));
  return sink(held);
}

Result<std::string> load_content(const Entry& file, const Job& job) {
  std::string bytes;
  TRY(stream_content(file, append_to(bytes), job));
  return bytes;
}

Result<std::optional<std::string>> load_text(const Entry& file, const Job& job) {
  constexpr std::uint64_t kMaxTextSize = std::uint64_t{8} << 20U;
  if (file.size > kMaxTextSize) return std::nullopt;
  std::string bytes = TRY(load_content(file, job));
  if (contains(bytes, '\0')) return std::nullopt;
  return bytes;
}

Holes holes_for(const Entry& goal, const Entry* present) {
  if (goal.holes) return *goal.holes;
  const bool is_sparse = present != nullptr && present->holes && !present->holes->empty();
  return is_sparse ? holes_anywhere() : Holes();
}

Result<void> write_content(const File& file, const Entry& goal, const Holes& holes,
                           const Job& job) {
  if (holes.empty()) return stream_content(goal, std::bind_front(&File::write, &file), job);
  std::uint64_t offset = 0;
  const auto write = [&](std::string_view bytes) {
    return write_sparsely(file, std::exchange(offset, offset + bytes.size()), bytes, holes);
  };
  TRY(stream_in_blocks(goal, write, job));
  return file.resize(offset);
}

}  // namespace agents::tree
