#pragma once

#include <string>
#include <vector>

#include "workspace/steps/history.hpp"

namespace agents::workspace {

// Judges the steps of one piece of work, which are newest first and of resources that are locked.
// If a guard asks for it they are reverted, unless there is a reason `why_not`.
Result<Verdict> enforce_guards(UnitOfWork& unit, const std::vector<RecordedStep>& steps,
                               std::string why_not, const Context& context);

// What a change of the resource would come to. `may_look` is as in Judge.
[[nodiscard]] Verdict foresee(UnitOfWork& unit, const BoundResource& resource,
                              ResourceChanges changes, bool may_look, const Context& context);

// Fails with kConfirmationRequired if that breaks a guard.
Result<void> check_allowed(const Verdict& foreseen);

}  // namespace agents::workspace
