#pragma once

#include <set>
#include <string>

#include "engines/postgres/restore/stage.hpp"

namespace agents::engines::postgres {

// Gives the sequences the target's values, but for those that the tables `left` use, which are ids.
// In a merge, one that somebody has drawn on since the capture is never set back.
Result<void> restore_counters(const Stage& stage, const Capture& present,
                              const std::set<std::string>& left, Staged& staged);

// For a merge: keeps others from the sequences that the plan drops, and notes where those stand.
Result<void> hold_sequences(const Stage& stage, const SchemaPlan& plan, const Capture& present,
                            Staged& staged);

}  // namespace agents::engines::postgres
