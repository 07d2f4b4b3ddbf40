#pragma once

#include <optional>
#include <string>

#include "agents/merge.hpp"
#include "rows/merge/column_layout.hpp"

namespace agents::rows {

// Decides which columns the result has, and by whose names and definitions. If the rows cannot be
// merged, that is a conflict, and it says whose whole table the result has instead.
Result<std::optional<Role>> merge_columns(const std::string& table, ColumnLayout& layout,
                                          TableSource& source, Merge& merge,
                                          const Context& context);

// Whether every value of one type is the same in the other: a longer string, or more labels.
[[nodiscard]] bool widens(std::string_view from, std::string_view to);

}  // namespace agents::rows
