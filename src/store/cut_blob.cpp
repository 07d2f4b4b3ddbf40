#include "store/cut_blob.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <numeric>
#include <optional>

#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "base/parallel_requests.hpp"
#include "store/cutter.hpp"

namespace agents::store {
namespace {

// Lets numbered tasks through one at a time, in order.
class Turnstile {
 public:
  // False if the turn will never come.
  bool wait_for(std::size_t turn) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || next_ == turn; });
    return !closed_;
  }

  void pass() {
    const std::scoped_lock lock(mutex_);
    ++next_;
    changed_.notify_all();
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t next_ = 0;
  bool closed_ = false;
};

// Finds the chunks of an earlier blob by their fingerprints.
class KnownChunks {
 public:
  explicit KnownChunks(const Blob& blob) : blob_(blob), sorted_(blob.chunks.size()) {
    std::iota(sorted_.begin(), sorted_.end(), 0);
    std::ranges::sort(sorted_, {}, [&](std::size_t i) { return blob.fingerprints[i].view(); });
  }

  [[nodiscard]] std::optional<Digest> find(const Fingerprint& print, std::size_t size) const {
    const auto found = std::ranges::lower_bound(
        sorted_, print.view(), {}, [&](std::size_t i) { return blob_.fingerprints[i].view(); });
    if (found == sorted_.end() || blob_.fingerprints[*found] != print ||
        blob_.size_of(*found) != size) {
      return std::nullopt;
    }
    return blob_.chunks[*found];
  }

 private:
  const Blob& blob_;
  std::vector<std::size_t> sorted_;
};

// Only the search for the ends goes piece by piece. Reading, hashing and compressing overlap.
class ContentCapture {
 public:
  ContentCapture(const Source& source, const Blob& previous, const Job& job)
      : source_(source), known_(previous), job_(job) {}

  Result<Blob> run() {
    const auto loop =
        source_.access == Source::Access::kByRequests ? parallel_requests : parallel_for;
    const std::size_t pieces = (source_.size + source_.piece_size - 1) / source_.piece_size;
    TRY(loop(pieces, [&](std::size_t index) {
      auto done = without_exceptions([&] { return capture_piece(index); });
      if (!done) turnstile_.close();
      return done;
    }));
    return std::move(blob_);
  }

 private:
  // If another piece has failed it does nothing, since that one tells why.
  Result<void> capture_piece(std::size_t index) {
    const std::uint64_t offset = index * source_.piece_size;
    const std::size_t size = std::min<std::uint64_t>(source_.piece_size, source_.size - offset);
    if (source_.access == Source::Access::kInOrder && !turnstile_.wait_for(index)) return {};
    const std::string piece = TRY(source_.read(offset, size));
    if (piece.size() != size) {
      return fail(ErrorCode::kConflict, "its size changed while it was read", {}, "try again");
    }
    if (!turnstile_.wait_for(index)) return {};
    std::string joined;
    const std::vector<std::string_view> chunks = cut(piece, offset + size == source_.size, joined);
    const std::size_t first = make_room_for(chunks);
    turnstile_.pass();

    for (std::size_t i = 0; i < chunks.size(); ++i) TRY(store_chunk(first + i, chunks[i]));
    job_.context.advance(size);
    return job_.context.check();
  }

  // The chunks that end in this piece. The one that began in an earlier piece is kept in `joined`.
  std::vector<std::string_view> cut(std::string_view piece, bool is_last, std::string& joined) {
    std::vector<std::string_view> chunks;
    while (!piece.empty()) {
      const std::optional<std::size_t> end = cutter_.find_end(piece);
      if (!end && !is_last) break;
      std::string_view chunk = piece.substr(0, end.value_or(piece.size()));
      piece.remove_prefix(chunk.size());
      if (!unfinished_.empty()) {
        joined = std::exchange(unfinished_, {});
        chunk = joined.append(chunk);
      }
      chunks.push_back(chunk);
    }
    if (!piece.empty()) unfinished_.reserve(Cutter::kLargest);
    unfinished_ += piece;
    return chunks;
  }

  // Returns the index of the first.
  std::size_t make_room_for(const std::vector<std::string_view>& chunks) {
    const std::scoped_lock lock(mutex_);
    for (const std::string_view chunk : chunks) blob_.ends.push_back(blob_.size += chunk.size());
    blob_.chunks.resize(blob_.ends.size());
    blob_.fingerprints.resize(blob_.ends.size());
    return blob_.ends.size() - chunks.size();
  }

  Result<void> store_chunk(std::size_t index, std::string_view bytes) {
    const Fingerprint print = Fingerprint::of(bytes);
    const std::optional<Digest> known = known_.find(print, bytes.size());
    const Digest id = known && !job_.store.is_lost(*known) ? *known : TRY(job_.store.put(bytes));
    const std::scoped_lock lock(mutex_);
    blob_.chunks[index] = id;
    blob_.fingerprints[index] = print;
    return {};
  }

  const Source& source_;
  KnownChunks known_;
  const Job& job_;
  Turnstile turnstile_;  // Guards the next two.
  Cutter cutter_;
  std::string unfinished_;
  std::mutex mutex_;
  Blob blob_{.chunk_size = Cutter::kLargest};
};

}  // namespace

Source Source::of(std::uint64_t size, ReadAt read, Access access) {
  auto fill = [read = std::move(read)](std::uint64_t offset,
                                       std::size_t count) -> Result<std::string> {
    std::string piece(count, '\0');
    TRY(read(offset, piece));
    return piece;
  };
  return {.size = size, .read = std::move(fill), .access = access};
}

Result<Blob> capture_by_content(const Source& source, const Blob& previous, const Job& job) {
  return ContentCapture(source, previous, job).run();
}

}  // namespace agents::store
