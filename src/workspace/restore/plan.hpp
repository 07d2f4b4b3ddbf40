#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "store/scratch_store.hpp"
#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

// Which resources go back to which checkpoint. The lists run in parallel, with a folder
// before whatever lies inside it.
struct RestorePlan {
  std::string checkpoint_id;
  std::vector<BoundResource> resources;
  std::vector<catalog::Member> targets;
  std::vector<Scope> scopes;  // What was left out then or is now.
  // Empty if the targets are restored as they are. Otherwise these are merged into the present.
  std::vector<Merge> merges;
  std::vector<std::string> warnings;

  // These concern a restore into named resources, whose states the checkpoint does not hold.
  bool is_transfer = false;
  std::string interrupted_goal;  // The checkpoint with the goal of the restore that it repeats.
  std::unique_ptr<store::ScratchStore> scratch;  // In a dry run: where the adopted targets lie.
};

// Fails with kConfirmationRequired if the resource is remote and the user has not agreed.
Result<void> check_agreed(const BoundResource& resource, bool allow_remote);

// Matches a checkpoint's members with today's resources. It skips, by name, those that are removed
// or read-only, and refuses one that has moved, or is remote and not agreed to. With `into`, the
// targets are still the checkpoint's own members, and must be adopted.
Result<RestorePlan> plan_restore(UnitOfWork& unit, const catalog::Checkpoint& checkpoint,
                                 const RollbackOptions& options);

// Gives each resource a merge like `model`, with its volatile patterns and the patches for it.
void add_merges(RestorePlan& plan, const Merge& model,
                const std::function<std::vector<Patch>(const catalog::Member& target)>& patches);

// Locks the plan's resources, and then takes the store.
Result<void> lock_for(UnitOfWork& unit, const RestorePlan& plan, const Context& context);

}  // namespace agents::workspace
