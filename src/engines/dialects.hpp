#pragma once

#include <string_view>

#include "sql/dialect.hpp"

namespace agents::engines {

// For SQL that is written without a connection. Null if no engine has that name.
[[nodiscard]] const sql::Dialect* find_dialect(std::string_view engine);

}  // namespace agents::engines
