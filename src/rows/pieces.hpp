#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "agents/checkpointable.hpp"

namespace agents::rows {

// Stands for a multiset of rows: it is the same in whatever order they are added.
struct RowSum {
  std::uint64_t rows = 0;
  std::uint64_t bytes = 0;
  std::array<std::uint64_t, 2> hash{};  // The sums of the halves of each row's Fingerprint.

  void add(std::string_view line);
  RowSum& operator+=(const RowSum& other);
  auto operator<=>(const RowSum&) const = default;
};

// Some rows of a table. The chunks, put together, hold them a line each.
struct Piece {
  std::uint64_t mark = 0;  // The engine's own, such as where the rows lay.
  RowSum sum;
  std::vector<Digest> chunks;

  [[nodiscard]] bool is_lost(const ChunkStore& store) const;
};

// Takes one row, without its line end.
using LineSink = std::function<Result<void>(std::string_view line)>;

Result<void> read_piece(const Piece& piece, const LineSink& sink, const Job& job);
Result<void> read_pieces(std::span<const Piece> pieces, const LineSink& sink, const Job& job);

// Stores a stream of rows, hashing and compressing on another thread. The caller cuts the pieces,
// at places that a change elsewhere does not move; some 64 KB each is a good size.
class PieceWriter {
 public:
  // A piece with the rows of one in `previous`, which must outlive the writer, reuses its chunks.
  PieceWriter(std::span<const Piece> previous, const Job& job);
  PieceWriter(const PieceWriter&) = delete;
  PieceWriter& operator=(const PieceWriter&) = delete;
  ~PieceWriter() = default;

  Result<void> add(std::string_view line);
  // Ends a piece, unless no row was added since the last one.
  Result<void> cut(std::uint64_t mark = 0);
  // Follows the last cut().
  Result<std::vector<Piece>> finish();

 private:
  struct Chunk {
    std::size_t piece = 0;
    std::string bytes;
    Digest id;
  };
  using Batch = std::vector<Chunk>;

  Result<void> queue(std::string bytes);
  Result<void> hand_over();

  Job job_;
  std::map<RowSum, const Piece*> previous_;
  std::vector<Piece> pieces_{1};  // The last is being filled.
  std::string unqueued_;
  Batch queued_;
  std::size_t queued_bytes_ = 0;
  std::future<Result<Batch>> storing_;
};

}  // namespace agents::rows
