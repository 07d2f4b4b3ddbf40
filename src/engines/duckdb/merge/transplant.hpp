#pragma once

#include <string>

#include "engines/duckdb/merge/plan.hpp"

namespace agents::engines::duckdb {

// Copies the views and macros that the plan makes from theirs into `database`, without comments.
// Unlike their DDL, that keeps every constant's type, and opens no file that they read. False, with
// nothing done, if DuckDB cannot copy the definitions of theirs.
Result<bool> transplant_queries(const Workbench& bench, const Plan& plan,
                                const std::string& database);

}  // namespace agents::engines::duckdb
