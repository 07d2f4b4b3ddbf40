#pragma once

#include <string>

#include "engines/duckdb/merge/plan.hpp"

namespace agents::engines::duckdb {

// Records each row of the result that breaks a constraint, and says whether there is any. It only
// explains what DuckDB has refused, and may miss some. `database` has the result's tables, whatever
// their rows, and is the current one.
Result<bool> list_violations(const Workbench& bench, const Plan& plan, const std::string& database);

}  // namespace agents::engines::duckdb
