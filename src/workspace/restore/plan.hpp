#pragma once

#include <string>
#include <vector>

#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

// Which resources go back to which checkpoint. The three lists run in parallel, with a folder
// before whatever lies inside it.
struct RestorePlan {
  std::string checkpoint_id;
  std::vector<BoundResource> resources;
  std::vector<catalog::Member> targets;
  std::vector<Scope> scopes;  // What was left out then or is now.
  std::vector<std::string> warnings;
};

// Fails with kConfirmationRequired if the resource is remote and the user has not agreed.
Result<void> check_agreed(const BoundResource& resource, bool allow_remote);

// Matches a checkpoint's members with today's resources. It skips, by name, those that are removed
// or read-only, and refuses one that has moved, or is remote and not agreed to.
Result<RestorePlan> plan_restore(UnitOfWork& unit, const catalog::Checkpoint& checkpoint,
                                 const RollbackOptions& options);

}  // namespace agents::workspace
