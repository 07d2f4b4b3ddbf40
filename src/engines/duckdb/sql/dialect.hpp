#pragma once

#include <string>
#include <string_view>

#include "base/text.hpp"
#include "sql/lexer.hpp"

namespace agents::engines::duckdb {

inline constexpr sql::Dialect kDialect{.dollar_quotes = true,
                                       .escape_strings = true,
                                       .nested_comments = true,
                                       .cr_ends_comments = true,
                                       .savepoints = false,
                                       .client_command_prefix = '.',
                                       .switch_schema = "USE {}"};

// The text as an SQL string.
[[nodiscard]] inline std::string literal(std::string_view text) {
  return kDialect.literal(text);
}

}  // namespace agents::engines::duckdb
