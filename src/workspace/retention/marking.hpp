#pragma once

#include <vector>

#include "store/reachability.hpp"
#include "workspace/retention/retention.hpp"

namespace agents::workspace {

// Visits all that stays. It fails at damage below a checkpoint, where live data would look like
// garbage. It goes on after damage below a step, which only makes its revert fail.
Result<void> mark_live(store::Reachability& live, const UnitOfWork& unit,
                       const std::vector<catalog::Checkpoint>& checkpoints,
                       const CheckpointIds& expired);

[[nodiscard]] Failure damaged_checkpoint(const std::string& id, const Error& damage);

}  // namespace agents::workspace
