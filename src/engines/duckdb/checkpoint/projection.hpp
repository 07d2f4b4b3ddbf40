#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engines/duckdb/schema/tables.hpp"
#include "rows/row_diff.hpp"

namespace agents::engines::duckdb {

// The table for a FROM clause. Its columns are named by their places, so that none hides `rowid`.
[[nodiscard]] std::string source_of(const Table& table, std::string_view alias = "t");
[[nodiscard]] std::string column_at(std::size_t place);

// Whether SQL's `=` tells all values of the type apart.
[[nodiscard]] bool compares_exactly(std::string_view type);

// A condition that holds if two values of the type differ in any way, even one that no text shows.
[[nodiscard]] std::string values_differ(const std::string& one, const std::string& other,
                                        std::string_view type);

// Two versions of a table as one list of columns.
struct Projection {
  struct Column {
    // Expressions over source_of() each side. Two values are equal only if they are the same:
    // SQL's own `=` ignores a collation's differences, the sign of zero and an interval's units.
    std::string before;
    std::string after;
    std::string shown_as;  // The type to cast the expression back to, if any.
    // Where it is in the old table and in the new one, if it has the same type in both.
    std::optional<std::pair<std::size_t, std::size_t>> places;
  };

  rows::RowShape shape;
  std::vector<Column> columns;       // One for each of the shape's.
  std::vector<std::string> details;  // What happened to the columns, in words.
};

// The details show up to `max_values` of each dropped column.
Result<Projection> project(const Instance& instance, const Table& before, const Table& after,
                           std::size_t max_values = 0);

}  // namespace agents::engines::duckdb
