#pragma once

#include <set>
#include <string>

#include "engines/postgres/restore/stage.hpp"

namespace agents::engines::postgres {

// Gives the sequences the target's values, but for those that the tables `left` use, which are ids.
Result<void> restore_counters(const Stage& stage, const Capture& present,
                              const std::set<std::string>& left, Staged& staged);

}  // namespace agents::engines::postgres
