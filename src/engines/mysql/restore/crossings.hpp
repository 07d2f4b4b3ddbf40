#pragma once

#include <set>
#include <string>
#include <vector>

#include "drivers/mysql/definitions.hpp"

namespace agents::drivers::mysql {

// The triggers that lead from a table with transactions to one without, or the other way, even
// through a routine or view. To lock a table for writing also locks what its triggers use.
[[nodiscard]] std::set<std::string> crossing_triggers(const std::vector<Definition>& objects);

}  // namespace agents::drivers::mysql
