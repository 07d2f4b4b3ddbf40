#pragma once

#include <vector>

#include "workspace/restore/resume.hpp"
#include "workspace/steps/history.hpp"

namespace agents::workspace {

// What to take back, and how the user has asked for it.
struct Reversal {
  std::vector<RecordedStep> steps;  // Newest first.
  RestoreReason reason;
};

// Merges the steps' opposites into the present. It locks the resources, unless it is for an undo,
// which has locked them to find its step.
Result<RollbackResult> take_back(UnitOfWork& unit, Reversal reversal, const RevertOptions& options,
                                 const Context& context);

[[nodiscard]] RollbackOptions restore_options(const RevertOptions& options);

}  // namespace agents::workspace
