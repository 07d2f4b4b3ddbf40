#pragma once

#include <string>
#include <vector>

#include "engines/mysql/checkpoint/state.hpp"

namespace agents::engines::mysql {

// Gives the state's tables the plain columns that the goal has added to them, for which a plan
// would rebuild them. Returns the statements that do the same. Where it is not sure what a row then
// holds in a new column, it gives the row a field that equals no value.
Result<std::vector<std::string>> add_columns(State& state, const State& goal, const Job& job);

}  // namespace agents::engines::mysql
