#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "rows/merge/table_source.hpp"

namespace agents::rows {

// Which of a side's columns the base had. Both are counted by their places in the shapes.
struct ColumnPairing {
  std::vector<std::optional<std::size_t>> origins;  // For each of the side's.
  // The base's last column, if the side has a new one like it there and no value tells whether it
  // was renamed.
  std::optional<std::size_t> doubtful;
};

// A column that has gone counts as renamed to a new one of its type that holds most of its values.
// Where no value tells, it must have the same place, and a column that stays must follow it.
Result<ColumnPairing> pair_columns(TableSource& source, Role side);

}  // namespace agents::rows
