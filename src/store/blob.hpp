#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "agents/checkpointable.hpp"
#include "agents/operations.hpp"
#include "base/hash.hpp"
#include "base/os/file.hpp"

namespace agents::store {

// A byte string of any length, stored as chunks. They are of one size (the last may be shorter), or
// cut by content (store/cut_blob.hpp).
struct Blob {
  std::uint64_t size = 0;
  std::size_t chunk_size = 1;  // No chunk is larger.
  std::vector<Digest> chunks;
  std::vector<Fingerprint> fingerprints;  // One for each chunk.
  std::vector<std::uint64_t> ends;        // The same if it is cut by content, or else empty.

  [[nodiscard]] bool is_cut_by_content() const { return !ends.empty(); }
  [[nodiscard]] std::uint64_t start_of(std::size_t index) const;
  [[nodiscard]] std::size_t size_of(std::size_t index) const;
  // The chunk that holds the byte at `offset`.
  [[nodiscard]] std::size_t index_at(std::uint64_t offset) const;
  // Whether chunk `index` holds the same bytes at the same place in both.
  [[nodiscard]] bool shares_chunk(const Blob& other, std::size_t index) const;
};

// Fills the buffer from the offset. Called from several threads at once.
using ReadAt = std::function<Result<void>(std::uint64_t offset, std::span<char> buffer)>;

// Reads a file, and fails with kConflict if it has become shorter than asked for.
[[nodiscard]] ReadAt reader_of(const File& file);

// Stores `size` bytes in chunks of one size. A chunk whose fingerprint is as in `previous` costs
// only its reading.
Result<Blob> capture_blob(std::uint64_t size, std::size_t chunk_size, const ReadAt& read,
                          const Blob& previous, const Job& job);

// The node's name depends on the bytes and the way they are cut alone.
Result<Digest> save_blob(const Blob& blob, ChunkStore& store);
Result<Blob> load_blob(const Digest& id, ChunkStore& store);

// Whether two saved blobs are known to have the same bytes. Those that were cut in different ways
// are compared by reading one; if that is damaged, they count as different.
Result<bool> hold_the_same(const Digest& one, const Digest& other, const Job& job);
// Whether the bytes of `start` are the first of `whole`. It reads only chunks of `whole`.
Result<bool> begins_with(const Blob& whole, const Blob& start, const Job& job);

// Fails if the blob ends first. Safe to call from several threads at once.
Result<std::string> read_range(const Blob& blob, std::uint64_t offset, std::size_t size,
                               ChunkStore& store);

// Sends all of the bytes to `sink`, in order.
Result<void> stream_blob(const Blob& blob, const ByteSink& sink, const Job& job);

// Reads and checks the chunks that `present` does not share.
Result<void> check_blob(const Blob& blob, const Blob& present, const Job& job);

// Random access with a small cache. Use from one thread at a time; the blob must outlive it.
class BlobReader {
 public:
  BlobReader(const Blob& blob, ChunkStore& store) : blob_(blob), store_(store), cache_(kSlots) {}

  // Fills the buffer unless the blob ends first, and says how much was read.
  Result<std::size_t> read_at(std::uint64_t offset, std::span<char> buffer);

 private:
  static constexpr std::size_t kSlots = 128;

  struct Slot {
    std::size_t index = SIZE_MAX;
    std::string bytes;
  };

  Result<void> fetch(std::size_t index);

  const Blob& blob_;
  ChunkStore& store_;
  std::vector<Slot> cache_;
};

}  // namespace agents::store
