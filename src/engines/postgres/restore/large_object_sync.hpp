#pragma once

#include "engines/postgres/checkpoint/capture.hpp"
#include "engines/postgres/restore/lock_budget.hpp"

namespace agents::engines::postgres {

// Whether the target covers large objects, and has others than `present`.
[[nodiscard]] bool large_objects_differ(const LargeObjects& present, const rows::Snapshot& target);

// Writes the blocks and properties that differ, in the open transaction, and reads the result back.
// It keeps an object that the target's login could not read, and a new one that an excluded table
// refers to.
Result<LargeObjects> sync_large_objects(Link& link, const Capture& present,
                                        const rows::Snapshot& target, LockBudget& budget,
                                        const Job& job);

}  // namespace agents::engines::postgres
