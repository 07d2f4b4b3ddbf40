#pragma once

#include "engines/mysql/restore/stage.hpp"

namespace agents::engines::mysql {

// Creates a stand-in for each view, routine, library, trigger and event that the plan creates, and
// fails if the server refuses one. One that needs a table without a stand-in is not tried.
Result<void> try_programs(Link& link, Stage& stage, const Plan& plan, const Inventory& target);

}  // namespace agents::engines::mysql
