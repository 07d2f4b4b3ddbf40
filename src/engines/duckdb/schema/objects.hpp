#pragma once

#include <vector>

#include "engines/duckdb/schema/catalog.hpp"
#include "sql/driver.hpp"

namespace agents::engines::duckdb {

// Schemas, types, sequences, tables, macros, views, indexes and comments, each after what it uses.
// A sequence starts at its next value.
Result<std::vector<sql::SchemaObject>> read_objects(const Catalog& catalog);

}  // namespace agents::engines::duckdb
