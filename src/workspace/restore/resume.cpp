#include "workspace/restore/resume.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "workspace/steps/undoable.hpp"

namespace agents::workspace {

Result<std::vector<catalog::Step>> interrupted_among(const UnitOfWork& unit,
                                                     const Records& records) {
  std::vector<catalog::Step> steps;
  for (catalog::Step& step : TRY(unit.catalog().unfinished_restores())) {
    if (std::ranges::count(records, step.resource_id, &ResourceRecord::id) == 0) continue;
    if (steps.empty() || steps[0].operation == step.operation) steps.push_back(std::move(step));
  }
  return steps;
}

Result<RollbackResult> resume_merge(UnitOfWork& unit, const std::vector<catalog::Step>& steps,
                                    RollbackOptions options, OnConflict on_conflict,
                                    std::function<Result<void>()> on_finish,
                                    const Context& context) {
  const catalog::Step& first = steps.front();
  const catalog::Checkpoint before = TRY(find_checkpoint(unit, first.before));
  options.exact_git = true;
  options.resources.clear();
  options.into.clear();
  for (const catalog::Step& step : steps) {
    options.resources.push_back(before.member(step.resource_id)->name);
  }
  RestorePlan plan = TRY(plan_restore(unit, TRY(find_checkpoint(unit, first.target)), options));
  add_merges(plan, {.on_conflict = on_conflict, .resumes = true}, [&](const catalog::Member& goal) {
    return std::vector<Patch>{{before.member(goal.resource_id)->manifest, goal.manifest}};
  });
  const RestoreReason reason{.kind = first.kind,
                             .command = first.finish_command,
                             .source = "what was interrupted",
                             .since_ms = before.created_ms,
                             .resumes = true,
                             .on_finish = std::move(on_finish)};
  RollbackResult result = TRY(carry_out(unit, plan, reason, options, context));
  result.checkpoint_id.clear();  // The goal is gone with the journal's entry.
  return result;
}

Result<RollbackResult> merge_or_resume(UnitOfWork& unit, const RestorePlan& plan,
                                       const RestoreReason& reason, const RollbackOptions& options,
                                       const Context& context) {
  Records records;
  for (const BoundResource& resource : plan.resources) records.push_back(&resource.record);
  const std::vector<catalog::Step> steps = TRY(interrupted_among(unit, records));
  const Merge& merge = plan.merges.front();
  if (steps.empty() || merge.resumes) return carry_out(unit, plan, reason, options, context);
  if (steps[0].finish_command != reason.command) {
    const ResourceRecord& record = *resource_with_id(unit, steps[0].resource_id);
    TRY(retitled(check_changeable(unit, record), "cannot change " + quote(record.name)));
  }
  RollbackResult result = TRY(resume_merge(unit, steps, options, merge.on_conflict, {}, context));
  result.checkpoint_id = plan.checkpoint_id;
  result.reverted = reason.reverted;
  return result;
}

}  // namespace agents::workspace
