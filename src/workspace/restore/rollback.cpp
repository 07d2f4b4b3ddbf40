// A return to a checkpoint, whole or in part.

#include "base/text.hpp"
#include "workspace/hiding/patterns.hpp"
#include "workspace/names.hpp"
#include "workspace/restore/resume.hpp"

namespace agents {
namespace workspace {
namespace {

std::string command_for(const RestorePlan& plan, const RollbackOptions& options) {
  std::string command =
      "agents rollback " + plan.checkpoint_id + flags_for(options.resources, options.selection);
  if (options.keep_git) command += " --keep-git";
  if (options.exact_git) command += " --exact-git";
  if (options.skip_damaged) command += " --skip-damaged";
  if (options.skip_unrestorable) command += " --skip-unrestorable";
  if (options.to_new_location) command += " --to-new-location";
  return command;
}

Result<RollbackResult> roll_back(UnitOfWork& unit, std::string_view checkpoint_id,
                                 const RollbackOptions& options, const Context& context) {
  const Selection& selection = options.selection;
  if (selection.cuts_tables() && selection.tables.size() != 1) {
    return fail(ErrorCode::kUsage, "columns and rows can only be chosen in one table", {},
                on_command_line("name it with one --table"));
  }
  RestorePlan plan = TRY(plan_restore(unit, TRY(find_checkpoint(unit, checkpoint_id)), options));
  for (const BoundResource& resource : plan.resources) {
    if (selection.where.empty() || hidden_in(unit, resource.record).empty()) continue;
    return fail(ErrorCode::kPermissionDenied, "a condition could reveal a hidden column", {},
                "roll back the whole table, or revert the step");
  }
  TRY(lock_for(unit, plan, context));
  // gc may have run before the lease.
  const std::int64_t since_ms = TRY(find_checkpoint(unit, plan.checkpoint_id)).created_ms;
  const RestoreReason reason{
      .kind = kRollback, .command = command_for(plan, options), .since_ms = since_ms};
  if (selection.empty()) return carry_out(unit, plan, reason, options, context);
  add_merges(plan, {.selection = selection}, [](const catalog::Member& target) {
    return std::vector<Patch>{{.theirs = target.manifest}};
  });
  return merge_or_resume(unit, plan, reason, options, context);
}

}  // namespace
}  // namespace workspace

Result<RollbackResult> Workspace::rollback(std::string_view checkpoint_id,
                                           const RollbackOptions& options,
                                           const Context& context) const {
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) {
    return workspace::roll_back(unit, checkpoint_id, options, context);
  });
}

}  // namespace agents
