#pragma once

#include <string>
#include <vector>

#include "engines/mysql/restore/plan.hpp"

namespace agents::engines::mysql {

// Changes the target to have each obstacle as the present has it, so that a new plan leaves it
// alone. For a trigger that is so already, its table's other triggers yield, and then the table.
// Gives a warning for all that is left. Without any, nothing could yield.
[[nodiscard]] std::vector<std::string> give_way_to(const std::vector<Obstacle>& obstacles,
                                                   const State& present, const Renames& renames,
                                                   State& target);

}  // namespace agents::engines::mysql
