#pragma once

#include "engines/duckdb/merge/plan.hpp"

namespace agents::engines::duckdb {

// The plan of a merge whose base is ours, as a script for DuckDB's shell. It is one transaction,
// except where DuckDB's checks would not see what has been done so far.
Result<void> write_script(const Workbench& bench, Plan plan, const ByteSink& sink);

}  // namespace agents::engines::duckdb
