#pragma once

#include "engines/duckdb/merge/table_planning.hpp"

namespace agents::engines::duckdb {

// Merges all other objects into a plan that has its tables.
Result<void> plan_objects(const Workbench& bench, const IsExact& is_exact, Plan& plan);

}  // namespace agents::engines::duckdb
