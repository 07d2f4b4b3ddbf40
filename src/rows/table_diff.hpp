#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "rows/multiset_difference.hpp"
#include "rows/row_diff.hpp"
#include "rows/snapshot.hpp"

namespace agents::rows {

// Every row of a table that only that side has.
Result<TableChange> all_rows(const Table& table, Side side, std::size_t max_rows, const Job& job);

// With more than `max_rows_in_memory` rows in pieces that differ, it matches them on disk.
Result<TableChange> diff_rows(
    const Table& before, const Table& after, std::size_t max_rows, const Job& job,
    std::uint64_t max_rows_in_memory = MultisetDifference::kMaxRowsInMemory);

// What happened to the columns, in words.
[[nodiscard]] std::vector<std::string> column_changes(const Table& before, const Table& after);

// Adds to those words the values of the dropped columns: their number, and up to `max_rows` of
// each.
Result<void> describe_dropped_values(const Table& before, const Table& after, std::size_t max_rows,
                                     std::vector<std::string>& details, const Job& job);

}  // namespace agents::rows
