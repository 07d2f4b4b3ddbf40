#include "store/blob.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace agents::store {
namespace {

constexpr std::size_t kChunksPerTask = 64;
// Large enough to hide the system call, small enough to be hashed while in the processor's cache.
constexpr std::size_t kReadSize = std::size_t{64} << 10U;
constexpr std::size_t kStreamBatchBytes = std::size_t{4} << 20U;

std::size_t parts_needed(std::uint64_t total, std::size_t part) {
  return (total / part) + (total % part == 0 ? 0 : 1);
}

Failure malformed_blob() {
  return fail(ErrorCode::kDamaged, "a stored blob is malformed", {},
              on_command_line("run: agents verify --repair"));
}

Result<std::string> read_chunk(const Blob& blob, std::size_t index, ChunkStore& store) {
  std::string bytes = TRY(store.get(blob.chunks[index]));
  if (bytes.size() != blob.size_of(index)) return malformed_blob();
  return bytes;
}

Result<void> capture_chunk(Blob& blob, std::size_t index, std::string_view bytes,
                           const Blob& previous, ChunkStore& store) {
  blob.fingerprints[index] = Fingerprint::of(bytes);
  const bool unchanged = index < previous.chunks.size() &&
                         previous.fingerprints[index] == blob.fingerprints[index] &&
                         !store.is_lost(previous.chunks[index]);
  blob.chunks[index] = unchanged ? previous.chunks[index] : TRY(store.put(bytes));
  return {};
}

Result<void> capture_run(Blob& blob, std::size_t task, const ReadAt& read, const Blob& previous,
                         const Job& job) {
  const std::uint64_t start = task * kChunksPerTask * blob.chunk_size;
  const std::uint64_t end = std::min(blob.size, start + (kChunksPerTask * blob.chunk_size));
  const std::size_t read_size = parts_needed(kReadSize, blob.chunk_size) * blob.chunk_size;
  std::string buffer;
  for (std::uint64_t offset = start; offset < end; offset += read_size) {
    buffer.resize(std::min(read_size, end - offset));
    TRY(read(offset, buffer));
    for (std::size_t at = 0; at < buffer.size(); at += blob.chunk_size) {
      TRY(capture_chunk(blob, (offset + at) / blob.chunk_size,
                        std::string_view(buffer).substr(at, blob.chunk_size), previous, job.store));
    }
  }
  job.context.advance(end - start);
  return job.context.check();
}

}  // namespace

std::uint64_t Blob::start_of(std::size_t index) const {
  return is_cut_by_content() && index > 0 ? ends[index - 1] : index * chunk_size;
}

std::size_t Blob::size_of(std::size_t index) const {
  return std::min(size, start_of(index + 1)) - start_of(index);
}

std::size_t Blob::index_at(std::uint64_t offset) const {
  if (!is_cut_by_content()) return offset / chunk_size;
  return static_cast<std::size_t>(std::ranges::upper_bound(ends, offset) - ends.begin());
}

bool Blob::shares_chunk(const Blob& other, std::size_t index) const {
  return index < chunks.size() && index < other.chunks.size() &&
         chunks[index] == other.chunks[index] && start_of(index) == other.start_of(index);
}

ReadAt reader_of(const File& file) {
  return [&file](std::uint64_t offset, std::span<char> buffer) -> Result<void> {
    if (TRY(file.read_at(offset, buffer)) == buffer.size()) return {};
    return fail(ErrorCode::kConflict, quote(file.name()) + " shrank while it was read", {},
                "try again");
  };
}

Result<Blob> capture_blob(std::uint64_t size, std::size_t chunk_size, const ReadAt& read,
                          const Blob& previous, const Job& job) {
  Blob blob{.size = size, .chunk_size = chunk_size};
  blob.chunks.resize(parts_needed(size, chunk_size));
  blob.fingerprints.resize(blob.chunks.size());
  TRY(parallel_for(parts_needed(blob.chunks.size(), kChunksPerTask),
                   [&](std::size_t task) { return capture_run(blob, task, read, previous, job); }));
  return blob;
}

Result<bool> begins_with(const Blob& whole, const Blob& start, const Job& job) {
  if (start.size > whole.size) return false;
  BlobReader reader(whole, job.store);
  std::string bytes;
  for (std::size_t i = 0; i < start.chunks.size(); ++i) {
    if (start.shares_chunk(whole, i)) continue;
    TRY(job.context.check());
    bytes.resize(start.size_of(i));
    TRY(reader.read_at(start.start_of(i), bytes));
    if (Digest::of(bytes) != start.chunks[i]) return false;
  }
  return true;
}

Result<std::string> read_range(const Blob& blob, std::uint64_t offset, std::size_t size,
                               ChunkStore& store) {
  if (offset > blob.size || size > blob.size - offset) return malformed_blob();
  std::string range;
  range.reserve(size);
  for (std::size_t index = blob.index_at(offset); range.size() < size; ++index) {
    range.append(TRY(read_chunk(blob, index, store)), offset + range.size() - blob.start_of(index),
                 size - range.size());
  }
  return range;
}

Result<void> stream_blob(const Blob& blob, const ByteSink& sink, const Job& job) {
  const std::size_t batch_size = parts_needed(kStreamBatchBytes, blob.chunk_size);
  std::vector<std::string> batch;
  for (std::size_t first = 0; first < blob.chunks.size(); first += batch_size) {
    TRY(job.context.check());
    batch.resize(std::min(batch_size, blob.chunks.size() - first));
    TRY(parallel_for(batch.size(), [&](std::size_t i) -> Result<void> {
      batch[i] = TRY(read_chunk(blob, first + i, job.store));
      return {};
    }));
    for (const std::string& bytes : batch) {
      TRY(sink(bytes));
      job.context.advance(bytes.size());
    }
  }
  return {};
}

Result<void> check_blob(const Blob& blob, const Blob& present, const Job& job) {
  return parallel_for(blob.chunks.size(), [&](std::size_t index) -> Result<void> {
    if (blob.shares_chunk(present, index)) return {};
    job.context.advance(TRY(read_chunk(blob, index, job.store)).size());
    return job.context.check();
  });
}

// A reader that has gone through many chunks in order gets as many more, decoded on all cores.
Result<void> BlobReader::fetch(std::size_t index) {
  constexpr std::size_t kShortestRun = 8;
  std::size_t run = 0;
  while (run < std::min(index, kSlots / 2) &&
         cache_[(index - run - 1) % kSlots].index == index - run - 1) {
    ++run;
  }
  const std::size_t count = run < kShortestRun ? 1 : std::min(run, blob_.chunks.size() - index);
  return parallel_for(count, [&](std::size_t ahead) -> Result<void> {
    Result<std::string> bytes = read_chunk(blob_, index + ahead, store_);
    if (bytes) cache_[(index + ahead) % kSlots] = {index + ahead, std::move(*bytes)};
    if (bytes || ahead > 0) return {};  // That one may never be asked for.
    return Failure(bytes.error());
  });
}

Result<std::size_t> BlobReader::read_at(std::uint64_t offset, std::span<char> buffer) {
  std::size_t done = 0;
  while (done < buffer.size() && offset + done < blob_.size) {
    const std::size_t index = blob_.index_at(offset + done);
    const Slot& slot = cache_[index % kSlots];
    if (slot.index != index) TRY(fetch(index));
    const std::size_t within = offset + done - blob_.start_of(index);
    done += slot.bytes.copy(&buffer[done], buffer.size() - done, within);
  }
  return done;
}

}  // namespace agents::store
