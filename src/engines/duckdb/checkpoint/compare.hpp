#pragma once

#include "engines/duckdb/checkpoint/snapshot.hpp"

namespace agents::engines::duckdb {

// DuckDB reads only files, so both states are written out below `scratch` for the time being.
Result<ResourceChanges> compare_snapshots(const Snapshot& before, const Snapshot& after,
                                          const DiffLimits& limits, const fs::path& scratch,
                                          const Job& job);

}  // namespace agents::engines::duckdb
