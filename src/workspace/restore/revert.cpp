// Taking back steps beside later changes: revert and undo.

#include <algorithm>
#include <map>

#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/restore/resume.hpp"
#include "workspace/steps/listing.hpp"
#include "workspace/steps/summary.hpp"

namespace agents {
namespace workspace {
namespace {

using catalog::Member;
using Steps = std::vector<RecordedStep>;

// What to take back, and how the user has asked for it.
struct Reversal {
  Steps steps;  // Newest first.
  RestoreReason reason;
};

RollbackOptions restore_options(const RevertOptions& options) {
  return {.resources = options.resources,
          .dry_run = options.dry_run,
          .allow_remote = options.allow_remote,
          .limits = options.limits,
          .exact_git = true,
          .report_changes = options.report_changes};
}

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

Result<RollbackResult> take_back(UnitOfWork& unit, Reversal reversal, const RevertOptions& options,
                                 const Context& context) {
  auto& [steps, reason] = reversal;
  if (options.selection.cuts_tables()) {
    return fail(ErrorCode::kUsage, "only a rollback can choose columns or rows");
  }
  Merge model{.selection = options.selection, .on_conflict = options.on_conflict};
  for (RecordedStep& step : steps) {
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
  return merge_or_resume(unit, plan, reason, restore_options(options), context);
}

// What changed between two checkpoints, as a step without an id.
Result<RecordedStep> range_of(const UnitOfWork& unit, std::string_view from, std::string_view to) {
  const catalog::Checkpoint before = TRY(find_checkpoint(unit, from));
  const catalog::Checkpoint after = TRY(find_checkpoint(unit, to));
  if (after.created_ms < before.created_ms) {
    return fail(ErrorCode::kUsage, "the range runs backwards", quote(to) + " is the older one",
                "give it as " + after.id + ".." + before.id);
  }
  RecordedStep range{
      .operation = {.created_ms = after.created_ms}, .before_id = before.id, .after_id = after.id};
  for (Member member : before.members) {
    const Member* later = after.member(member.resource_id);
    if (later == nullptr || later->location != member.location) continue;
    member.scope = merged(member.scope, later->scope);
    range.parts.push_back({std::move(member), later->manifest});
  }
  if (!range.parts.empty()) return range;
  return fail(ErrorCode::kInvalidArgument, "the two checkpoints have no resource in common", {},
              see(Action::kLog));
}

Result<Reversal> reversal_of(UnitOfWork& unit, const std::vector<std::string>& words,
                             const Context& context) {
  Reversal reversal{.reason = {.kind = kRevert, .command = "agents revert"}};
  Steps& steps = reversal.steps;
  for (const std::string& word : words) {
    const std::size_t dots = word.find("..");
    if (dots == std::string::npos) {
      steps.push_back(TRY(find_step(unit, word, context)));
      continue;
    }
    if (words.size() > 1) return fail(ErrorCode::kUsage, "a range must be reverted on its own");
    steps.push_back(TRY(range_of(unit, word.substr(0, dots), word.substr(dots + 2))));
    reversal.reason.source = steps[0].before_id + ".." + steps[0].after_id;
  }
  if (steps.empty()) {
    return fail(ErrorCode::kUsage, "no step was named", {}, see(Action::kSteps));
  }
  std::ranges::sort(steps, std::greater(), [](const RecordedStep& step) {
    return std::pair(step.operation.number, !step.is_outside());
  });
  steps.erase(std::ranges::unique(steps, {}, &RecordedStep::id).begin(), steps.end());
  for (const RecordedStep& step : steps) {
    reversal.reason.command += " " + (step.id.empty() ? reversal.reason.source : step.id);
  }
  return reversal;
}

// To repeat `revert last` finishes it, though the last step is then that revert itself.
Result<std::optional<RollbackResult>> resume_last(UnitOfWork& unit, const RecordedStep& last,
                                                  const RevertOptions& options,
                                                  const Context& context) {
  if (last.kind != kRevert || !last.after_id.empty()) return std::nullopt;
  Records records;
  for (const StepPart& part : last.parts)
    records.push_back(resource_with_id(unit, part.row.resource_id));
  std::erase(records, nullptr);
  TRY(unit.lock(records, context));
  const std::vector<catalog::Step> steps = TRY(interrupted_among(unit, records));
  if (steps.empty()) {
    return fail(ErrorCode::kBusy, "another revert was under way", {}, see(Action::kSteps));
  }
  return TRY(resume_merge(unit, steps, restore_options(options), options.on_conflict, {}, context));
}

Result<RollbackResult> revert_steps(UnitOfWork& unit, const std::vector<std::string>& words,
                                    bool is_last, const RevertOptions& options,
                                    const Context& context) {
  Reversal reversal = TRY(reversal_of(unit, words, context));
  if (is_last) {
    if (auto resumed = TRY(resume_last(unit, reversal.steps[0], options, context))) return *resumed;
  }
  reversal.reason.command += flags_for(options.resources, options.selection);
  return take_back(unit, std::move(reversal), options, context);
}

Result<RollbackResult> revert_all_of(UnitOfWork& unit, std::string_view session,
                                     const RevertOptions& options, const Context& context) {
  Reversal reversal{.reason = {.kind = kRevert,
                               .command = "agents revert --session " + shell_word(session) +
                                          flags_for(options.resources, options.selection),
                               .source = "the session " + quote(session)}};
  const auto add = [&](RecordedStep& step) -> Result<bool> {
    // Run within that session, an interrupted revert of it is one of its steps.
    const catalog::Step& row = step.parts.front().row;
    if (!row.is_unfinished_restore() || row.finish_command != reversal.reason.command) {
      reversal.steps.push_back(std::move(step));
    }
    return true;
  };
  if (!session.empty()) TRY(for_each_step(unit, {.session = std::string(session)}, add));
  if (!reversal.steps.empty()) return take_back(unit, std::move(reversal), options, context);
  return fail(ErrorCode::kNotFound, "there is no step of a session " + quote(session), {},
              next_step(Action::kSteps, "see the sessions with"));
}

// The selected resources' part in the newest operation that has not been taken back.
Result<std::vector<catalog::Step>> last_operation(const UnitOfWork& unit, const Records& records) {
  std::vector<catalog::Step> steps;
  for (const ResourceRecord* record : records) {
    std::vector<catalog::Step> open = TRY(unit.catalog().open_steps(record->id));
    if (open.empty() || (!steps.empty() && open[0].operation < steps[0].operation)) continue;
    if (!steps.empty() && open[0].operation > steps[0].operation) steps.clear();
    steps.push_back(std::move(open[0]));
  }
  if (!steps.empty()) return steps;
  return fail(ErrorCode::kNotFound, "there is nothing to undo",
              "no write, delete, run, commit, rollback or revert is left to take back",
              next_step(Action::kLog, "to return to a checkpoint, see"));
}

Result<RollbackResult> undo_last(UnitOfWork& unit, std::string_view selector,
                                 const RevertOptions& options, const Context& context) {
  const Records records = TRY(select(unit, {std::string(selector)}));
  TRY(unit.lock(records, context));
  TRY(unit.store(context));
  std::vector<catalog::Step> rows = TRY(last_operation(unit, records));
  if (rows[0].kind == kUndo) {  // An open undo is an interrupted one.
    RollbackResult result =
        TRY(resume_merge(unit, rows, restore_options(options), options.on_conflict, {}, context));
    result.undone = "operation";
    return result;
  }
  const auto operation = TRY(unit.catalog().operation(rows[0].operation));
  Steps steps = operation ? TRY(steps_at(unit, *operation)) : Steps();
  if (steps.empty()) return fail(ErrorCode::kNotFound, "the record of the last step is gone");
  steps.resize(1);
  std::erase_if(steps[0].parts, [&](const StepPart& part) {
    return std::ranges::count(rows, part.row.resource_id, &catalog::Step::resource_id) == 0;
  });
  const std::string kind = steps[0].kind;
  if (std::ranges::all_of(rows, [](const catalog::Step& row) { return row.after.has_value(); })) {
    steps[0].after_id = steps[0].operation.after_id;  // Others of its resources do not matter.
  }
  std::erase_if(
      rows, [&](const auto& row) { return resource_with_id(unit, row.resource_id)->read_only; });
  RestoreReason reason{
      .kind = kUndo, .command = "agents undo " + shell_word(selector), .undoes = std::move(rows)};
  RollbackResult result =
      TRY(take_back(unit, {std::move(steps), std::move(reason)}, options, context));
  result.undone = kind;
  return result;
}

}  // namespace
}  // namespace workspace

Result<RollbackResult> Workspace::revert(const std::vector<std::string>& steps,
                                         const RevertOptions& options,
                                         const Context& context) const {
  // To find the last step may need the store, whose lease must not be held while locks are awaited.
  std::vector<std::string> words = steps;
  const auto last = std::ranges::find(words, "last", to_lower);
  if (last != words.end()) {
    *last = TRY(with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) {
      return find_step(unit, "last", context).map(&workspace::RecordedStep::id);
    }));
  }
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) {
    return workspace::revert_steps(unit, words, words.size() == 1 && last != words.end(), options,
                                   context);
  });
}

Result<RollbackResult> Workspace::revert_session(std::string_view session,
                                                 const RevertOptions& options,
                                                 const Context& context) const {
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) {
    return workspace::revert_all_of(unit, session, options, context);
  });
}

Result<RollbackResult> Workspace::undo(std::string_view selector, const UndoOptions& options,
                                       const Context& context) const {
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) {
    return workspace::undo_last(unit, selector,
                                {.on_conflict = options.on_conflict,
                                 .dry_run = options.dry_run,
                                 .allow_remote = options.allow_remote,
                                 .report_changes = options.report_changes,
                                 .limits = options.limits},
                                context);
  });
}

}  // namespace agents
