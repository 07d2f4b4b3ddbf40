#pragma once

#include <string>
#include <vector>

#include "engines/duckdb/schema/catalog.hpp"

namespace agents::engines::duckdb {

struct Macro {
  std::string schema;
  std::string name;
  Value comment;
  bool gives_table = false;
  std::vector<std::string> overloads;  // "(a, b := 5) AS (a + b)"
};

// Sorted by schema and name.
Result<std::vector<Macro>> list_macros(const Catalog& catalog);

}  // namespace agents::engines::duckdb
