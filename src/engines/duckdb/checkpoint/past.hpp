#pragma once

#include <memory>

#include "agents/checkpointable.hpp"
#include "engines/past.hpp"
#include "sql/driver.hpp"

namespace agents::engines::duckdb {

// DuckDB opens only files, so the state is written out. The copies that were used last are kept in
// the request's place, under their digests.
Result<std::unique_ptr<sql::Connection>> connect_to_copy(const PastRequest& request,
                                                         const Job& job);

}  // namespace agents::engines::duckdb
