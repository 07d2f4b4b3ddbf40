#include "workspace/restore/reversal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "workspace/calls/call.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/steps/listing.hpp"
#include "workspace/steps/summary.hpp"

namespace agents::workspace {
namespace {

using catalog::Member;
using Steps = std::vector<RecordedStep>;

// The state before the oldest step of each resource, leaving out whatever any of them did.
catalog::Checkpoint start_of(const Steps& steps) {
  std::map<std::string, Member> members;
  for (const RecordedStep& step : steps) {
    for (const StepPart& part : step.parts) {
      Member& member = members.try_emplace(part.before.resource_id, part.before).first->second;
      member.scope = merged(member.scope, part.before.scope);
      member.manifest = part.before.manifest;
    }
  }
  catalog::Checkpoint start{.id = steps.back().before_id};
  for (auto& [id, member] : members) start.members.push_back(std::move(member));
  return start;
}

// One for each run of steps that follow each other without a gap.
std::vector<Patch> patches_for(const Member& member, const Steps& steps) {
  std::vector<const StepPart*> parts;
  for (const RecordedStep& step : steps) {
    for (const StepPart& part : step.parts) {
      if (part.before.resource_id != member.resource_id) continue;
      // What went through agents during a run is part of the run.
      while (step.kind == "run" && !parts.empty() && parts.back()->row.ended < part.row.ended) {
        parts.pop_back();
      }
      parts.push_back(&part);
    }
  }
  std::vector<Patch> patches;
  for (const StepPart* part : parts) {
    if (patches.empty() || !part->after || patches.back().theirs.state != part->after->state) {
      patches.push_back({.base = part->after});
    }
    patches.back().theirs = part->before.manifest;
  }
  return patches;
}

// Steps that saw a resource elsewhere, or saw more of it, would not be taken back in full.
Result<void> check_in_reach(UnitOfWork& unit, const RestorePlan& plan, const RecordedStep& step,
                            const Context& context) {
  for (const StepPart& part : step.parts) {
    const auto target =
        std::ranges::find(plan.targets, part.before.resource_id, &Member::resource_id);
    if (target == plan.targets.end()) continue;
    const auto is_out_of_reach = [&](const Touch& touch) {
      return std::ranges::any_of(target->scope.left_out, [&](const std::string& path) {
        return !touch.path.empty() && is_within(touch.path, path);
      });
    };
    if (part.before.location == target->location &&
        (part.before.scope.left_out == target->scope.left_out ||
         std::ranges::none_of(TRY(touches_of(unit, step, part, {}, context)), is_out_of_reach))) {
      continue;
    }
    return fail(ErrorCode::kInvalidArgument, "these steps cannot be reverted together",
                "they did not all cover the same data of " + quote(part.before.name),
                "revert them one at a time, newest first");
  }
  return {};
}

// An interrupted restore is anywhere on the way to its target.
Result<bool> end_at_target(const UnitOfWork& unit, RecordedStep& step) {
  bool is_unfinished = false;
  for (StepPart& part : step.parts) {
    if (!part.row.is_unfinished_restore() || step.is_outside()) continue;
    const catalog::Checkpoint target = TRY(find_checkpoint(unit, part.row.target));
    const Member* goal = target.member(part.row.resource_id);
    part.after = (goal == nullptr ? part.before : *goal).manifest;
    step.after_id = target.id;
    is_unfinished = true;
  }
  return is_unfinished;
}

// A tool call may itself be why a resource cannot be read, as when it has deleted the password.
void leave_out_unread(RecordedStep& step, std::vector<std::string>& warnings) {
  const auto is_unread = [](const StepPart& part) { return !part.after; };
  if (!is_call_kind(step.kind) || std::ranges::all_of(step.parts, is_unread)) return;
  for (const StepPart& part : step.parts) {
    if (!is_unread(part)) continue;
    warnings.push_back(fmt::format(
        "{} is left as it is, since it could not be read after step {}; once it can, revert that "
        "step again",
        part.before.name, step.id));
  }
  std::erase_if(step.parts, is_unread);
  step.after_id = step.operation.after_id;
}

void tell_of_volatiles(const RestorePlan& plan, std::vector<std::string>& warnings) {
  for (const BoundResource& resource : plan.resources) {
    if (resource.record.volatiles.empty()) continue;
    warnings.push_back(fmt::format(
        "what is volatile in {} ({}) is only reverted if you name it as a table or a path",
        quote(resource.record.name), join(resource.record.volatiles, ", ")));
  }
}

}  // namespace

Result<RollbackResult> take_back(UnitOfWork& unit, Reversal reversal, const RevertOptions& options,
                                 const Context& context) {
  auto& [steps, reason] = reversal;
  if (options.selection.cuts_tables()) {
    return fail(ErrorCode::kUsage, "only a rollback can choose columns or rows");
  }
  Merge model{.selection = options.selection, .on_conflict = options.on_conflict};
  std::vector<std::string> warnings;
  for (RecordedStep& step : steps) {
    leave_out_unread(step, warnings);
    if (TRY(end_at_target(unit, step))) model.resumes = true;
    TRY(check_ended(step));
    if (!step.id.empty()) reason.reverted.push_back(step.id);
  }
  reason.since_ms = steps.back().operation.created_ms;
  if (reason.source.empty()) reason.source = join(reason.reverted, ", ");
  RestorePlan plan = TRY(plan_restore(unit, start_of(steps), restore_options(options)));
  if (reason.kind == kRevert) TRY(lock_for(unit, plan, context));
  for (const RecordedStep& step : steps) TRY(check_in_reach(unit, plan, step, context));
  add_merges(plan, model,
             [&chosen = steps](const Member& member) { return patches_for(member, chosen); });
  RollbackResult result =
      TRY(merge_or_resume(unit, plan, reason, restore_options(options), context));
  if (result.restored.empty() && !options.dry_run && options.selection.empty())
    tell_of_volatiles(plan, warnings);
  std::ranges::move(warnings, std::back_inserter(result.warnings));
  return result;
}

RollbackOptions restore_options(const RevertOptions& options) {
  return {.resources = options.resources,
          .dry_run = options.dry_run,
          .allow_remote = options.allow_remote,
          .limits = options.limits,
          .exact_git = true,
          .report_changes = options.report_changes};
}

}  // namespace agents::workspace
