#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

// The checkpoints that something still depends on, each with the reason: sandbox bases and both
// ends of unfinished rollbacks.
Result<std::map<std::string, std::string>> pinned_checkpoints(const UnitOfWork& unit);

// The ids that gc removes from `checkpoints`, which are newest first. Beyond the options it keeps
// the manual and the pinned ones, and each resource's newest checkpoint and target of undo.
Result<std::set<std::string>> expired_checkpoints(
    const UnitOfWork& unit, const std::vector<catalog::Checkpoint>& checkpoints,
    const GcOptions& options);

}  // namespace agents::workspace
