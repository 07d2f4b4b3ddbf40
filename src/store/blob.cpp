#include "store/blob.hpp"

#include <algorithm>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"

namespace agents::store {
namespace {

// The chunk list is stored in segments, so that a small change rewrites little of it.
constexpr std::size_t kSegmentChunks = 64;
// Large enough to hide the system call, small enough to be hashed while in the processor's cache.
constexpr std::size_t kReadSize = std::size_t{64} << 10U;
constexpr std::size_t kStreamBatchBytes = std::size_t{4} << 20U;

std::size_t parts_needed(std::uint64_t total, std::size_t part) {
  return (total / part) + (total % part == 0 ? 0 : 1);
}

Result<std::string> read_chunk(const Blob& blob, std::size_t index, ChunkStore& store) {
  std::string bytes = TRY(store.get(blob.chunks[index]));
  const std::uint64_t left = blob.size - (index * blob.chunk_size);
  if (bytes.size() == std::min<std::uint64_t>(left, blob.chunk_size)) return bytes;
  return fail(ErrorCode::kDamaged, "a stored blob is malformed", {},
              on_command_line("run: agents verify"));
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

Result<void> capture_segment(Blob& blob, std::size_t segment, const ReadAt& read,
                             const Blob& previous, const Job& job) {
  const std::uint64_t start = segment * kSegmentChunks * blob.chunk_size;
  const std::uint64_t end = std::min(blob.size, start + (kSegmentChunks * blob.chunk_size));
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

bool Blob::shares_chunk(const Blob& other, std::size_t index) const {
  return chunk_size == other.chunk_size && index < chunks.size() && index < other.chunks.size() &&
         chunks[index] == other.chunks[index];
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
  TRY(parallel_for(parts_needed(blob.chunks.size(), kSegmentChunks), [&](std::size_t segment) {
    return capture_segment(blob, segment, read, previous, job);
  }));
  return blob;
}

Result<Digest> save_blob(const Blob& blob, ChunkStore& store) {
  Node root{.payload = Encoder().number(blob.size).number(blob.chunk_size).take()};
  for (std::size_t first = 0; first < blob.chunks.size(); first += kSegmentChunks) {
    Node segment;
    for (std::size_t i = first; i < std::min(first + kSegmentChunks, blob.chunks.size()); ++i) {
      segment.chunks.push_back(blob.chunks[i]);
      segment.payload += blob.fingerprints[i].view();
    }
    root.nodes.push_back(TRY(store.put_node(segment)));
  }
  return store.put_node(root);
}

Result<Blob> load_blob(const Digest& id, ChunkStore& store) {
  const Node root = TRY(store.get_node(id));
  Decoder header(root.payload);
  Blob blob{.size = header.number(), .chunk_size = header.number()};
  blob.chunks.reserve(root.nodes.size() * kSegmentChunks);
  blob.fingerprints.reserve(root.nodes.size() * kSegmentChunks);
  for (const Digest& link : root.nodes) {
    const Node segment = TRY(store.get_node(link));
    Decoder in(segment.payload);
    for (const Digest& chunk : segment.chunks) {
      blob.chunks.push_back(chunk);
      blob.fingerprints.push_back(hash_from<Fingerprint>(in.raw(sizeof(Fingerprint))));
    }
    TRY(in.finish("chunk list"));
  }
  if (blob.chunk_size == 0 || blob.chunks.size() != parts_needed(blob.size, blob.chunk_size)) {
    header.reject();
  }
  TRY(header.finish("blob"));
  return blob;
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
    const std::size_t index = (offset + done) / blob_.chunk_size;
    const Slot& slot = cache_[index % kSlots];
    if (slot.index != index) TRY(fetch(index));
    const std::size_t within = (offset + done) % blob_.chunk_size;
    done += slot.bytes.copy(&buffer[done], buffer.size() - done, within);
  }
  return done;
}

}  // namespace agents::store
