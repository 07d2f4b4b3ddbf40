#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "agents/value.hpp"

namespace agents::rows {

// A column that only the old version of a table has, and the values that went with it.
struct DroppedColumn {
  std::string name;
  std::vector<std::string> key;  // The names of the old table's key columns, if it has any.
  std::uint64_t values = 0;      // How many of them were not NULL.
  std::vector<Row> first_rows;   // Of those: the cells of the key, and then the value.
};

// Adds the count to the column's line among `details`, and below it a line for each first row.
void describe_values(const DroppedColumn& column, std::vector<std::string>& details);

// The names and counts that it has put among `details`.
[[nodiscard]] std::vector<DroppedColumn> dropped_columns_in(
    const std::vector<std::string>& details);

// True of each line that it adds for a row, and seldom of any other.
[[nodiscard]] bool may_show_dropped_value(std::string_view detail);

}  // namespace agents::rows
