#include "rows/pieces.hpp"

#include <endian.h>

#include <algorithm>
#include <bit>

#include "base/errors.hpp"
#include "base/hash.hpp"

namespace agents::rows {
namespace {

constexpr std::size_t kMaxChunkBytes = std::size_t{1} << 20U;
constexpr std::uint64_t kMostReservedBytes = std::uint64_t{1} << 30U;
constexpr std::size_t kBatchBytes = std::size_t{2} << 20U;
constexpr std::size_t kMinChunkBytes = std::size_t{10} << 10U;
constexpr std::size_t kMeanExtraBytes = std::size_t{8} << 10U;

// A piece is stored as several chunks, so that a changed row costs less than all of it. Whether a
// chunk may end after a row depends on that row alone, so the other chunks mostly stay as they are.
std::string_view first_chunk(std::string_view lines) {
  for (std::size_t start = lines.find('\n', kMinChunkBytes); start < lines.size() - 1;) {
    const std::size_t end = lines.find('\n', start + 1);
    RowSum row;
    row.add(lines.substr(start + 1, end - start - 1));
    if (row.hash[1] % kMeanExtraBytes < row.bytes) return lines.substr(0, end + 1);
    start = end;
  }
  return lines;
}

}  // namespace

void RowSum::add(std::string_view line) {
  const auto halves = std::bit_cast<decltype(hash)>(Fingerprint::of(line).bytes);
  *this += {1, line.size() + 1, {le64toh(halves[0]), le64toh(halves[1])}};
}

RowSum& RowSum::operator+=(const RowSum& other) {
  rows += other.rows;
  bytes += other.bytes;
  hash[0] += other.hash[0];
  hash[1] += other.hash[1];
  return *this;
}

bool Piece::is_lost(const ChunkStore& store) const {
  return std::ranges::any_of(chunks, [&](const Digest& id) { return store.is_lost(id); });
}

Result<void> read_piece(const Piece& piece, const LineSink& sink, const Job& job) {
  std::string text;
  for (const Digest& id : piece.chunks) {
    TRY(job.context.check());
    const std::size_t carried = text.size();
    // To grow bit by bit would hold a long row twice.
    if (carried >= kMaxChunkBytes) text.reserve(std::min(piece.sum.bytes, kMostReservedBytes));
    text += TRY(job.store.get(id));
    std::size_t start = 0;
    for (auto end = text.find('\n', carried); end != std::string::npos;
         end = text.find('\n', start)) {
      TRY(sink(std::string_view(text).substr(start, end - start)));
      start = end + 1;
    }
    text.erase(0, start);
  }
  return {};
}

Result<void> read_pieces(std::span<const Piece> pieces, const LineSink& sink, const Job& job) {
  for (const Piece& piece : pieces) TRY(read_piece(piece, sink, job));
  return {};
}

PieceWriter::PieceWriter(std::span<const Piece> previous, const Job& job) : job_(job) {
  for (const Piece& piece : previous) previous_.emplace(piece.sum, &piece);
}

Result<void> PieceWriter::add(std::string_view line) {
  pieces_.back().sum.add(line);
  while (unqueued_.size() + line.size() >= kMaxChunkBytes) {
    const std::size_t room = kMaxChunkBytes - unqueued_.size();
    unqueued_ += line.substr(0, room);
    line.remove_prefix(room);
    TRY(queue(std::exchange(unqueued_, {})));
  }
  unqueued_.append(line).push_back('\n');
  return {};
}

Result<void> PieceWriter::cut(std::uint64_t mark) {
  Piece& piece = pieces_.back();
  if (piece.sum.rows == 0) return {};
  piece.mark = mark;
  job_.context.advance(piece.sum.bytes);
  const auto same = previous_.find(piece.sum);
  const bool whole = unqueued_.size() == piece.sum.bytes;
  if (whole && same != previous_.end() && !same->second->is_lost(job_.store)) {
    piece.chunks = same->second->chunks;
  } else {
    for (std::string_view rest = unqueued_; !rest.empty();) {
      const std::string_view chunk = first_chunk(rest);
      TRY(queue(std::string(chunk)));
      rest.remove_prefix(chunk.size());
    }
  }
  unqueued_.clear();
  pieces_.emplace_back();
  return job_.context.check();
}

Result<std::vector<Piece>> PieceWriter::finish() {
  while (!queued_.empty() || storing_.valid()) TRY(hand_over());
  pieces_.pop_back();
  return std::move(pieces_);
}

Result<void> PieceWriter::queue(std::string bytes) {
  queued_bytes_ += bytes.size();
  queued_.push_back({.piece = pieces_.size() - 1, .bytes = std::move(bytes)});
  return queued_bytes_ < kBatchBytes ? Result<void>() : hand_over();
}

// Waits for the batch that is being stored, and starts on the next.
Result<void> PieceWriter::hand_over() {
  if (storing_.valid()) {
    for (const Chunk& chunk : TRY(storing_.get())) pieces_[chunk.piece].chunks.push_back(chunk.id);
  }
  if (queued_.empty()) return {};
  const auto store_all = [&store = job_.store](Batch batch) -> Result<Batch> {
    for (Chunk& chunk : batch) chunk.id = TRY(store.put(chunk.bytes));
    return batch;
  };
  storing_ = std::async(std::launch::async, store_all, std::exchange(queued_, {}));
  queued_bytes_ = 0;
  return {};
}

}  // namespace agents::rows
