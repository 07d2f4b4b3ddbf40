#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engines/duckdb/merge/plan.hpp"

namespace agents::engines::duckdb {

// Whether ours equals the base, volatile tables aside. That may take a while to find out.
using IsExact = std::function<Result<bool>()>;

// As Merge::takes_table, for a table, view or sequence.
[[nodiscard]] bool takes_part(Merge& merge, const std::string& name, const std::string& schema,
                              const std::string& bare_name);

// Merges every table. Where theirs has changed more than `max_edits` rows, and ours fewer, the
// table is made anew from theirs instead of being edited.
Result<std::vector<TablePlan>> plan_tables(const Workbench& bench, const IsExact& is_exact,
                                           std::int64_t max_edits);

}  // namespace agents::engines::duckdb
