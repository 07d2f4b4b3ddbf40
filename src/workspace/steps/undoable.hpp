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
  std::string step_id;
  Verdict verdict;
};

// A write or a delete.
struct ChangeRequest {
  std::string kind;
  std::string_view path;
  std::string_view data;  // How what is written starts.
};

// Runs a write or delete as a step: checkpoint, change, then capture
// the outcome. A change that fails without effect leaves no trace in the history. One
// that breaks a guard is refused, if that shows before it is made for good.
Result<ChangeRecord> run_undoable(UnitOfWork& unit, const BoundResource& resource,
                                  const ChangeRequest& request, const WriteOptions& options,
                                  const Change& change, const Context& context);

// Fails if the resource is read-only, or in the middle of a rollback.
Result<void> check_changeable(const UnitOfWork& unit, const ResourceRecord& record);

}  // namespace agents::workspace
