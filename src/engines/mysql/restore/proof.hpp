#pragma once

#include "engines/mysql/restore/stage.hpp"

namespace agents::engines::mysql {

// Creates a stand-in for each view, routine, library, trigger and event that the plan creates, and
// gives those that the server refuses. One that needs a table without a stand-in is not tried.
Result<std::vector<Obstacle>> try_programs(Link& link, Stage& stage, const Plan& plan,
                                           const Inventory& target);

}  // namespace agents::engines::mysql
