#pragma once

#include "agents/merge.hpp"
#include "engines/mysql/checkpoint/state.hpp"

namespace agents::engines::mysql {

// Blocks the merge for each row of the goal that would break a constraint, since a restore writes
// with the checks off. What the present or theirs has in just that way is taken as sound. `locked`
// has locked the present's InnoDB tables, and `other` has not. It writes only temporary tables.
Result<void> check_constraints(Link& locked, Link& other, const State& present, const State& theirs,
                               const State& goal, Merge& merge, const Job& job);

}  // namespace agents::engines::mysql
