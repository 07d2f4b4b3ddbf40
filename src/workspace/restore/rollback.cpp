// A return to a checkpoint, whole or in part.

#include "base/text.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/hiding/patterns.hpp"
#include "workspace/names.hpp"
#include "workspace/pulled/adoption.hpp"
#include "workspace/restore/failures.hpp"
#include "workspace/restore/resume.hpp"

namespace agents {
namespace workspace {
namespace {

std::string command_for(const RestorePlan& plan, const RollbackOptions& options) {
  std::string command =
      "agents rollback " + plan.checkpoint_id + flags_for(options.resources, options.selection);
  for (std::size_t i = 0; plan.is_transfer && i < plan.targets.size(); ++i) {
    command += " --into " + shell_word(plan.targets[i].name) + "=" +
               shell_word(plan.resources[i].record.name);
  }
  if (options.keep_git) command += " --keep-git";
  if (options.exact_git) command += " --exact-git";
  if (options.skip_damaged) command += " --skip-damaged";
  if (options.skip_unrestorable) command += " --skip-unrestorable";
  if (options.to_new_location) command += " --to-new-location";
  return command;
}

// Makes each target a state of the resource that it goes into.
Result<void> adopt_targets(UnitOfWork& unit, RestorePlan& plan, bool is_pulled, bool is_dry,
                           const Context& context) {
  store::Store& durable = *TRY(unit.store(context));
  if (is_dry) {
    plan.scratch = std::make_unique<store::ScratchStore>(unit.home().scratch(), &durable);
  } else {
    TRY(unit.home().require_writable());
  }
  ChunkStore& store = is_dry ? static_cast<ChunkStore&>(*plan.scratch) : durable;
  for (std::size_t i = 0; i < plan.targets.size(); ++i) {
    const BoundResource& resource = plan.resources[i];
    catalog::Member& target = plan.targets[i];
    if (target.resource_id == resource.record.id && target.location == resource.location.text)
      continue;
    const AdoptionTerms terms{.purpose = AdoptionTerms::Purpose::kWriting,
                              .is_pulled = is_pulled,
                              .destination = &resource,
                              .fits = true,
                              .inner_paths = plan.scopes[i].left_out};
    const std::string headline =
        "cannot restore " + quote(target.name) + " into " + quote(resource.record.name);
    for (const std::string& line :
         TRY(retitled(adopt(unit, target, terms, {store, plan.scopes[i], context}), headline))) {
      plan.warnings.push_back(resource.record.name + ": " + line);
    }
    target = member_of(resource, target.scope, target.manifest);
  }
  return {};
}

Result<std::string> interrupted_goal_of(const UnitOfWork& unit, const RestorePlan& plan,
                                        const std::string& command) {
  Records records;
  for (const BoundResource& resource : plan.resources) records.push_back(&resource.record);
  const std::vector<catalog::Step> steps = TRY(interrupted_among(unit, records));
  return steps.size() == records.size() && steps[0].finish_command == command ? steps[0].target
                                                                              : "";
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
  const catalog::Checkpoint checkpoint = TRY(find_checkpoint(unit, plan.checkpoint_id));
  const RestoreReason reason{
      .kind = kRollback, .command = command_for(plan, options), .since_ms = checkpoint.created_ms};
  if (plan.is_transfer) {
    TRY(adopt_targets(unit, plan, !checkpoint.origin.empty(), options.dry_run, context)
            .map_error(untouched));
    plan.interrupted_goal = TRY(interrupted_goal_of(unit, plan, reason.command));
  }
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
