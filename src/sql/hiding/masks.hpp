#pragma once

#include <string>
#include <string_view>

#include "sql/hiding/exposure.hpp"

namespace agents::sql {

// The query, with a subquery for each table that has hidden columns, and kMask in their place.
[[nodiscard]] std::string with_masks(std::string_view text, const Outline& sql, const Uses& uses,
                                     const Dialect& dialect);

}  // namespace agents::sql
