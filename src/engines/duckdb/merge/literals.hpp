#pragma once

#include <string>

namespace agents::engines::duckdb {

// An expression for the SQL, on one line, that gives exactly the value of another. It fails for a
// variant that it cannot spell.
[[nodiscard]] std::string literal_of(const std::string& value, const std::string& type);

}  // namespace agents::engines::duckdb
