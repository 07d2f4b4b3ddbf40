#pragma once

#include <string>
#include <string_view>
#include <vector>

// What only the DDL that DuckDB prints can tell.
namespace agents::engines::duckdb {

// The key parts of a CREATE INDEX: columns by name, and expressions as text.
[[nodiscard]] std::vector<std::string> index_parts(std::string_view definition);

// The names of the generated columns of a CREATE TABLE.
[[nodiscard]] std::vector<std::string> generated_columns(std::string_view definition);

// The names, in lower case and without a schema, that a definition calls, refers to or reads from.
[[nodiscard]] std::vector<std::string> names_used_by(std::string_view definition);

}  // namespace agents::engines::duckdb
