#pragma once

#include <chrono>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

using CheckpointIds = std::set<std::string>;

[[nodiscard]] bool is_younger(std::int64_t time_ms, std::chrono::seconds age);

// The checkpoints that something still depends on, each with the reason: sandbox bases and both
// ends of unfinished rollbacks.
Result<std::map<std::string, std::string>> pinned_checkpoints(const UnitOfWork& unit);

// The pinned ones, those of tool calls that are under way, and each resource's target of undo.
Result<CheckpointIds> checkpoints_in_use(const UnitOfWork& unit);

// Those that the operation's step needs, and the outside step before it.
Result<CheckpointIds> checkpoints_behind(const UnitOfWork& unit,
                                         const catalog::Operation& operation);

// The ids that gc removes from `checkpoints`, which are newest first. Beyond the options it keeps
// the manual ones, those in use, and each resource's newest. A checkpoint is as young as the newest
// step that needs it.
Result<CheckpointIds> expired_checkpoints(const UnitOfWork& unit,
                                          const std::vector<catalog::Checkpoint>& checkpoints,
                                          const GcOptions& options);

}  // namespace agents::workspace
