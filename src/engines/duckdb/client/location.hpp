#pragma once

#include "agents/handler.hpp"
#include "base/os/file.hpp"

namespace agents::engines::duckdb {

// The location of a database in memory is ":memory:" and its resource's name.
Result<Location> locate(const HandlerConfig& config);

// The file that holds the database, with links resolved.
//
// Only a file can be captured and restored exactly. So ":memory:" is one too: a private one for
// each resource, which is made at the first call and removed when the process ends.
Result<fs::path> database_path(const HandlerConfig& config);

// The name for a copy of the file. SQL knows a database by the name of its file.
Result<fs::path> file_name(const HandlerConfig& config);

}  // namespace agents::engines::duckdb
