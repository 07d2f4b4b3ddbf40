#pragma once

#include <string_view>

#include "sql/lexer.hpp"

// Where a statement ends, which is not at every semicolon.
namespace agents::sql {

// Reads on from `first` through what closes its statement, and returns the last token before that.
[[nodiscard]] Token read_statement(Lexer& lexer, const Token& first, const Dialect& dialect);

// Whether it is a compound statement, or defines a program whose body may be one.
[[nodiscard]] bool holds_statements(std::string_view statement, const Dialect& dialect);

}  // namespace agents::sql
