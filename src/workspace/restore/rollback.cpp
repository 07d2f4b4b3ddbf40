// Rollback and undo.

#include <algorithm>

#include "base/advice.hpp"
#include "base/text.hpp"
#include "store/scratch_store.hpp"
#include "workspace/names.hpp"
#include "workspace/restore/restore.hpp"

namespace agents {
namespace {

using catalog::Step;
using workspace::RestorePlan;
using workspace::UnitOfWork;

std::string command_for(const RestorePlan& plan, const RollbackOptions& options) {
  std::string command = "agents rollback " + plan.checkpoint_id;
  for (const std::string& name : options.resources) command += " --resource " + shell_word(name);
  if (options.keep_git) command += " --keep-git";
  if (options.exact_git) command += " --exact-git";
  if (options.skip_damaged) command += " --skip-damaged";
  if (options.skip_unrestorable) command += " --skip-unrestorable";
  if (options.to_new_location) command += " --to-new-location";
  return command;
}

// The selected resources' steps in the newest operation that has not been taken back.
Result<std::vector<Step>> last_operation(const UnitOfWork& unit,
                                         const workspace::Records& records) {
  std::vector<Step> steps;
  for (const workspace::ResourceRecord* record : records) {
    std::vector<Step> open = TRY(unit.catalog().open_steps(record->id));
    if (open.empty() || (!steps.empty() && open[0].operation < steps[0].operation)) continue;
    if (!steps.empty() && open[0].operation > steps[0].operation) steps.clear();
    steps.push_back(std::move(open[0]));
  }
  if (!steps.empty()) return steps;
  return fail(ErrorCode::kNotFound, "there is nothing to undo",
              "no write, delete, run, commit or rollback is left to take back",
              next_step(Action::kLog, "to return to a checkpoint, see"));
}

Result<RollbackResult> carry_out(UnitOfWork& unit, const RestorePlan& plan,
                                 const workspace::RestoreReason& reason,
                                 const RollbackOptions& options, const Context& context) {
  if (!options.dry_run) return run_restore(unit, plan, reason, context);
  store::ScratchStore scratch(unit.home().scratch(), TRY(unit.store(context)));
  return rehearse_restore(unit, plan, reason, options.limits, scratch, context);
}

}  // namespace

Result<RollbackResult> Workspace::rollback(std::string_view checkpoint_id,
                                           const RollbackOptions& options,
                                           const Context& context) const {
  return with_unit_of_work(*environment_, [&](UnitOfWork& unit) -> Result<RollbackResult> {
    const RestorePlan plan =
        TRY(plan_restore(unit, TRY(find_checkpoint(unit, checkpoint_id)), options));
    workspace::Records records;
    for (const workspace::BoundResource& resource : plan.resources)
      records.push_back(&resource.record);
    TRY(unit.lock(records, context));
    TRY(unit.store(context));
    TRY(find_checkpoint(unit, plan.checkpoint_id));  // gc may have run before the lease.
    return carry_out(unit, plan, {.kind = "rollback", .command = command_for(plan, options)},
                     options, context);
  });
}

Result<RollbackResult> Workspace::undo(std::string_view selector, const UndoOptions& options,
                                       const Context& context) const {
  return with_unit_of_work(*environment_, [&](UnitOfWork& unit) -> Result<RollbackResult> {
    const workspace::Records records = TRY(workspace::select(unit, {std::string(selector)}));
    TRY(unit.lock(records, context));
    TRY(unit.store(context));
    std::vector<Step> steps = TRY(last_operation(unit, records));
    const Step last = steps.front();
    const bool resumes = last.kind == workspace::kUndo;  // An open undo is an interrupted one.

    RollbackOptions rollback{.dry_run = options.dry_run,
                             .allow_remote = options.allow_remote,
                             .limits = options.limits,
                             .exact_git = true};
    for (const Step& step : steps) {
      rollback.resources.push_back(resource_with_id(unit, step.resource_id)->name);
    }
    const RestorePlan plan = TRY(plan_restore(
        unit, TRY(find_checkpoint(unit, resumes ? last.target : last.before)), rollback));
    std::erase_if(steps, [&](const Step& step) {
      return resumes || resource_with_id(unit, step.resource_id)->read_only;
    });
    const workspace::RestoreReason reason{.kind = std::string(workspace::kUndo),
                                          .command = "agents undo " + shell_word(selector),
                                          .undoes = std::move(steps)};
    RollbackResult result = TRY(carry_out(unit, plan, reason, rollback, context));
    result.undone = resumes ? "operation" : last.kind;
    return result;
  });
}

}  // namespace agents
