#include "workspace/guards/enforcement.hpp"

#include <algorithm>

#include "base/advice.hpp"
#include "base/text.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/guards/judge.hpp"
#include "workspace/restore/reversal.hpp"
#include "workspace/steps/listing.hpp"
#include "workspace/steps/summary.hpp"

namespace agents {
namespace workspace {

Result<Verdict> enforce_guards(UnitOfWork& unit, const std::vector<RecordedStep>& steps,
                               std::string why_not, const Context& context) {
  Judge judge(unit, true, context);
  Reversal reversal{.reason = {.kind = kRevert, .command = "agents revert"}};
  std::vector<std::string> ids;
  for (const RecordedStep& step : steps) {
    bool has_changed = false;
    for (const StepPart& part : step.parts) {
      if (!part.after || part.after->state == part.before.manifest.state) continue;
      ResourceChanges changes =
          TRY(retitled(changes_of(unit, part, {0, 0}, context),
                       "cannot tell what changed in " + quote(part.before.name)));
      remember_touches(unit, step.operation, part.row.resource_id, changes);
      has_changed |= judge.add(part.before, std::move(changes));
    }
    if (!has_changed) continue;
    ids.push_back(step.id);
    reversal.reason.command += " " + step.id;
    reversal.steps.push_back(step);
  }
  Verdict verdict = judge.verdict();
  verdict.steps = std::move(ids);
  if (!judge.wants_revert()) return verdict;
  verdict.not_reverted = std::move(why_not);
  if (!verdict.not_reverted.empty()) return verdict;
  // Whoever set up the guard has agreed to this.
  if (const auto reverted = take_back(unit, std::move(reversal), {.allow_remote = true}, context)) {
    verdict.reverted_by = reverted->step_id;
  } else {
    verdict.not_reverted = unit.describe(reverted.error());
  }
  return verdict;
}

Verdict foresee(UnitOfWork& unit, const BoundResource& resource, ResourceChanges changes,
                bool may_look, const Context& context) {
  Judge judge(unit, may_look, context);
  judge.add(member_of(resource, {}, {}), std::move(changes));
  return judge.verdict();
}

Result<void> check_allowed(const Verdict& foreseen) {
  if (foreseen.breaches.empty()) return {};
  std::string cause = join(foreseen.breaches, "; ");
  if (!foreseen.losses.empty()) cause += ". It would have " + join(foreseen.losses, "; ");
  return fail(
      ErrorCode::kConfirmationRequired, "it breaks a guard", cause,
      "nothing was changed" + next_step(Action::kBreakGuard, "if you mean it, add --break-guard"));
}

}  // namespace workspace

Result<Verdict> Workspace::enforce_guards(std::string_view step, const Context& context) const {
  using workspace::UnitOfWork;
  // To find the step may need the store, whose lease must not be held while locks are awaited.
  const std::string id = TRY(with_unit_of_work(*environment_, [&](UnitOfWork& unit) {
    return find_step(unit, step, {}, context).map(&workspace::RecordedStep::id);
  }));
  return with_unit_of_work(*environment_, [&](UnitOfWork& unit) -> Result<Verdict> {
    const workspace::RecordedStep found = TRY(find_step(unit, id, {}, context));
    TRY(unit.lock(records_of(unit, found), context));
    return workspace::enforce_guards(unit, {found}, {}, context);
  });
}

}  // namespace agents
