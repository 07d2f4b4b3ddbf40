#pragma once

#include <string>

#include "engines/duckdb/merge/table_versions.hpp"
#include "rows/merge/table_merge.hpp"

namespace agents::engines::duckdb {

// Carries out a merge that has been planned, and puts what it changes into a new scratch table.
// Each row there has the `id` of a row of ours, or NULL if it is new; whether that row `goes`; its
// `place` in the order of the result; and its values.
Result<void> stage_edits(const Workbench& bench, TableVersions& versions, rows::TableMerge& merge,
                         const std::string& edits);

// A query for what becomes of some stored_rows() of ours, as in TablePlan::rows. `edits` is empty
// if there are none.
[[nodiscard]] std::string rows_after_edits(const std::string& ours, const rows::TableMerge& merge,
                                           const std::string& edits);

}  // namespace agents::engines::duckdb
