#pragma once

#include <set>
#include <string>
#include <vector>

#include "engines/mysql/schema/definitions.hpp"

namespace agents::engines::mysql {

// The triggers that lead from a table with transactions to one without, or the other way, even
// through a routine or view. To lock a table for writing also locks what its triggers use.
[[nodiscard]] std::set<std::string> crossing_triggers(const std::vector<Definition>& objects);

}  // namespace agents::engines::mysql
