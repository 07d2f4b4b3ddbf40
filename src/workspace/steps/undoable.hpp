#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/cloneable.hpp"
#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

struct ChangeRecord {
  std::string checkpoint_id;  // Empty if none was taken.
  std::vector<std::string> warnings;
  std::optional<ResourceChanges> changes;
};

// Runs a write or delete of `path` so that undo can take it back: checkpoint, change, then capture
// the outcome. A change that fails without effect leaves no trace in the history.
Result<ChangeRecord> run_undoable(UnitOfWork& unit, const BoundResource& resource,
                                  const std::string& kind, std::string_view path,
                                  const WriteOptions& options, const Change& change,
                                  const Context& context);

// Fails if the resource is read-only, or in the middle of a rollback.
Result<void> check_changeable(const UnitOfWork& unit, const ResourceRecord& record);

// Records a checkpoint, and that an operation which it takes back has begun on each member.
Result<std::vector<catalog::Step>> begin_steps(const UnitOfWork& unit, catalog::Checkpoint& before,
                                               const std::string& kind);
// Captures and records the state that the step has left.
Result<void> finish_step(UnitOfWork& unit, const BoundResource& resource, const Scope& scope,
                         catalog::Step& step, const Context& context);

}  // namespace agents::workspace
