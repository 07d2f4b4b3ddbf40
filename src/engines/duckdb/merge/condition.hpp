#pragma once

#include <string>
#include <vector>

#include "engines/duckdb/merge/workbench.hpp"

namespace agents::engines::duckdb {

// By rowid, the rows of ours and of theirs that match a user's condition. If it names a column that
// only one of the two has, no row of the other matches.
Result<Three<std::vector<bool>>> find_matches(const Workbench& bench, const std::string& table,
                                              const std::string& condition);

}  // namespace agents::engines::duckdb
