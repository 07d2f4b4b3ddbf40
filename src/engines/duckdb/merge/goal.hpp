#pragma once

#include <optional>

#include "engines/duckdb/merge/plan.hpp"

namespace agents::engines::duckdb {

// Carries the plan out on a copy of ours, and stores that. DuckDB judges every constraint; nothing
// is stored if it refuses, and the merge has the conflicts.
Result<std::optional<Manifest>> write_goal(const Workbench& bench, Plan plan, const Manifest& ours);

}  // namespace agents::engines::duckdb
