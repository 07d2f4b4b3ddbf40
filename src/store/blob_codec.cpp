// The stored form of a blob. Its chunks are listed in segments, so that a small change rewrites
// little of the list.

#include <algorithm>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "store/blob.hpp"
#include "store/cutter.hpp"
#include "store/record.hpp"

namespace agents::store {
namespace {

// In the place of the chunk size.
constexpr std::size_t kCutByContent = 0;

constexpr std::size_t kUsualSegment = 64;
constexpr std::size_t kShortestSegment = 16;
constexpr std::size_t kLongestSegment = 256;

// Where chunks come and go, their names decide, so that the later segments stay as they are.
bool ends_segment(const Blob& blob, std::size_t index, std::size_t length) {
  if (index + 1 == blob.chunks.size()) return true;
  if (!blob.is_cut_by_content()) return length == kUsualSegment;
  const auto first_byte = static_cast<unsigned char>(blob.chunks[index].bytes[0]);
  return length == kLongestSegment ||
         (length >= kShortestSegment && first_byte % kUsualSegment == 0);
}

Result<void> load_segment(const Node& segment, bool has_sizes, Blob& blob) {
  Decoder in(segment.payload);
  for (const Digest& chunk : segment.chunks) {
    blob.fingerprints.push_back(hash_from<Fingerprint>(in.raw(sizeof(Fingerprint))));
    if (has_sizes) {
      const std::uint64_t size = in.number();
      if (size == 0 || size > Cutter::kLargest) in.reject();
      blob.ends.push_back(blob.start_of(blob.chunks.size()) + size);
    }
    blob.chunks.push_back(chunk);
  }
  return in.finish("chunk list");
}

bool adds_up(const Blob& blob) {
  if (blob.is_cut_by_content()) return blob.ends.back() == blob.size;
  if (blob.size == 0) return blob.chunks.empty();
  return blob.chunk_size <= kMaxChunkSize && blob.chunks.size() == blob.index_at(blob.size - 1) + 1;
}

Result<std::uint64_t> stated_chunk_size(const Digest& blob, ChunkStore& store) {
  const Node root = TRY(store.get_node(blob));
  Decoder header(root.payload);
  header.number();
  return header.number();
}

}  // namespace

Result<Digest> save_blob(const Blob& blob, ChunkStore& store) {
  const std::size_t chunk_size = blob.is_cut_by_content() ? kCutByContent : blob.chunk_size;
  Node root{.payload = Encoder().number(blob.size).number(chunk_size).take()};
  Node segment;
  for (std::size_t i = 0; i < blob.chunks.size(); ++i) {
    segment.chunks.push_back(blob.chunks[i]);
    segment.payload += blob.fingerprints[i].view();
    if (blob.is_cut_by_content()) segment.payload += Encoder().number(blob.size_of(i)).bytes();
    if (ends_segment(blob, i, segment.chunks.size())) {
      root.nodes.push_back(TRY(store.put_node(std::exchange(segment, {}))));
    }
  }
  return store.put_node(root);
}

Result<Blob> load_blob(const Digest& id, ChunkStore& store) {
  const Node root = TRY(store.get_node(id));
  Decoder header(root.payload);
  Blob blob{.size = header.number(), .chunk_size = header.number()};
  const bool has_sizes = blob.chunk_size == kCutByContent;
  if (has_sizes) blob.chunk_size = Cutter::kLargest;
  blob.chunks.reserve(root.nodes.size() * kUsualSegment);
  blob.fingerprints.reserve(root.nodes.size() * kUsualSegment);
  for (const Digest& link : root.nodes) {
    TRY(load_segment(TRY(store.get_node(link)), has_sizes, blob));
  }
  if (!adds_up(blob) || has_sizes != blob.is_cut_by_content()) header.reject();
  TRY(header.finish("blob"));
  return blob;
}

Result<bool> hold_the_same(const Digest& one, const Digest& other, const Job& job) {
  if (one == other) return true;
  const auto compare = [&]() -> Result<bool> {
    if (TRY(stated_chunk_size(one, job.store)) == TRY(stated_chunk_size(other, job.store))) {
      return false;
    }
    Blob newer = TRY(load_blob(one, job.store));
    Blob older = TRY(load_blob(other, job.store));
    if (older.is_cut_by_content()) std::swap(newer, older);
    return newer.size == older.size ? begins_with(newer, older, job) : false;
  };
  auto same = compare();
  if (!same && same.error().code == ErrorCode::kDamaged) return false;
  return same;
}

}  // namespace agents::store
