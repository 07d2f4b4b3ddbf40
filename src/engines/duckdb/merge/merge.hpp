#pragma once

#include "agents/checkpointable.hpp"
#include "base/os/file.hpp"

// DuckDB reads only files, so the states are written out below `scratch` for the time being.
namespace agents::engines::duckdb {

// As Checkpointable::merge.
Result<Manifest> merge_states(const Manifest& ours, Merge& merge, const fs::path& scratch,
                              const Job& job);

// As Checkpointable::write_sql.
Result<void> write_patch(Merge& merge, const ByteSink& sink, const fs::path& scratch,
                         const Job& job);

}  // namespace agents::engines::duckdb
