#include "workspace/restore/failures.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace agents::workspace {

Error untouched(Error error) {
  error.cause += error.cause.empty() ? "nothing was changed" : "; nothing was changed";
  return error;
}

Error unfinished(Error error, const RestorePlan& plan, const RestoreReason& reason,
                 const Journal& journal) {
  const Advice back =
      plan.merges.empty()
          ? next_step(Action::kRollback, "to go back to before it, run", journal.replaced_id())
          : next_step(Action::kRevert, "to take it back, run", journal.step_id());
  advise_also(error, fmt::format("the {} is unfinished", reason.kind) +
                         to_finish(reason.command, plan.checkpoint_id) + back);
  return error;
}

Error failure_in(const std::string& resource, Error error, const RestorePlan& plan,
                 const RestoreReason& reason) {
  if (reason.kind == kRollback)
    return retitled(std::move(error), "cannot roll back " + quote(resource));
  error = retitled(std::move(error),
                   fmt::format("cannot {} {} {}", reason.kind, reason.kind == kCommit ? "to" : "in",
                               quote(resource)));
  // Only a rollback can leave part of its work undone.
  Advice advice = advice_of(error);
  const auto offer = std::ranges::find(advice.steps, Action::kSkipUnrestorable, &NextStep::action);
  if (offer == advice.steps.end()) return error;
  offer->text =
      "to restore everything else: agents rollback " + plan.checkpoint_id + " --skip-unrestorable";
  if (reason.kind != kUndo) advice.steps.erase(offer, advice.steps.end());
  return advised(std::move(error), std::move(advice));
}

Error with_way_round(Error error, const RestorePlan& plan, const RestoreReason& reason) {
  if (reason.kind == kCommit || reason.kind == kRevert || advises(error, Action::kSkipDamaged))
    return error;
  const std::string rollback =
      reason.kind == kUndo ? "agents rollback " + plan.checkpoint_id : reason.command;
  advise_also(error, next_step(Action::kSkipDamaged,
                               "to restore what is intact: " + rollback + " --skip-damaged"));
  return error;
}

}  // namespace agents::workspace
