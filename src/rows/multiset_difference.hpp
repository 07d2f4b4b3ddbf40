#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "rows/pieces.hpp"
#include "rows/row_diff.hpp"

namespace agents::rows {

// The rows that one version of a table has and the other lacks, copy for copy: removing the
// unmatched of one side and adding that of the other turns the first into the second. To bound
// memory, when millions of rows lie in pieces that differ, all of those count as unmatched.
class MultisetDifference {
 public:
  // Turns a row into what is compared, where the two sides have other columns.
  using Projection = std::function<std::string(Side, std::string_view line)>;

  static constexpr std::uint64_t kMaxRowsInMemory = 4'000'000;  // At 24 bytes each.

  // The pieces must outlive it.
  static Result<MultisetDifference> between(std::span<const Piece> before,
                                            std::span<const Piece> after, const Job& job,
                                            Projection projection = {},
                                            std::uint64_t max_rows_in_memory = kMaxRowsInMemory);

  // Those that hold the side's unmatched rows, in their order.
  [[nodiscard]] const std::vector<const Piece*>& pieces(Side side) const;

  // Whether this row of one of pieces() is unmatched. Ask once for each row.
  [[nodiscard]] bool claim(Side side, std::string_view line);

  // Passes on the side's unmatched rows, as often as it is called.
  Result<void> for_each(Side side, const LineSink& sink, const Job& job);
  // If a side's take no more than this, for_each() reads them from the store only once.
  void keep_up_to(std::uint64_t bytes) { bytes_to_keep_ = bytes; }

 private:
  using Hash = std::array<std::uint64_t, 2>;
  struct Entry {
    Hash hash{};
    std::uint32_t piece = 0;
    std::uint32_t claimed = 0;  // In the first of equal entries: how many of them.
  };
  struct Version {
    std::vector<const Piece*> pieces;
    std::vector<Entry> rows;                        // Sorted.
    std::optional<std::vector<std::string>> lines;  // The unmatched rows themselves, if kept.
  };

  Version& version(Side side) { return versions_.at(static_cast<std::size_t>(side)); }
  Hash hash_of(Side side, std::string_view line) const;
  Result<void> list_rows(Side side, const Job& job);
  void cancel_equal_rows();

  Projection projection_;
  std::array<Version, 2> versions_;
  std::uint64_t bytes_to_keep_ = 0;
  bool claims_all_ = true;
};

}  // namespace agents::rows
