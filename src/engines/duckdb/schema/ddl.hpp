#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/lexer.hpp"

// What only the DDL that DuckDB prints can tell.
namespace agents::engines::duckdb {

using Tokens = std::span<const sql::Token>;

// What stands between the commas of the first parentheses. An item may be empty.
[[nodiscard]] std::vector<Tokens> list_items(Tokens tokens);
// The text that they were cut from.
[[nodiscard]] std::string text_of(Tokens tokens);

// The key parts of a CREATE INDEX: columns by name, and expressions as text.
[[nodiscard]] std::vector<std::string> index_parts(std::string_view definition);

// The names of the generated columns of a CREATE TABLE.
[[nodiscard]] std::vector<std::string> generated_columns(std::string_view definition);

// The sequences that a definition takes numbers from, each as the parts of its name.
[[nodiscard]] std::vector<std::vector<std::string>> sequences_called_by(
    std::string_view definition);

// The names, in lower case and without a schema, that a definition calls, refers to or reads from.
[[nodiscard]] std::vector<std::string> names_used_by(std::string_view definition);

}  // namespace agents::engines::duckdb
