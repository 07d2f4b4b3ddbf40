#pragma once

#include "engines/mysql/restore/plan.hpp"

namespace agents::engines::mysql {

// Fails with kConflict if the plan would destroy something that no checkpoint holds, or take its
// parent from a row that is left out. `locked` has locked the tables that can be; `other` has not.
Result<void> check_nothing_is_lost(Link& locked, Link& plain, Link& other, const Plan& plan,
                                   const State& present, const State& target, const Job& job);

}  // namespace agents::engines::mysql
