// From what the user names to the steps that a revert takes back.

#include <algorithm>

#include "base/text.hpp"
#include "workspace/calls/present.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/pulled/members.hpp"
#include "workspace/restore/reversal.hpp"
#include "workspace/steps/listing.hpp"

namespace agents {
namespace workspace {
namespace {

// What changed between two checkpoints, as a step without an id.
Result<RecordedStep> range_of(const UnitOfWork& unit, std::string_view from, std::string_view to) {
  const catalog::Checkpoint before = TRY(find_checkpoint(unit, from));
  const catalog::Checkpoint after = TRY(find_checkpoint(unit, to));
  TRY(check_is_local(unit, before, "rollback"));
  TRY(check_is_local(unit, after, "rollback"));
  if (after.created_ms < before.created_ms) {
    return fail(ErrorCode::kUsage, "the range runs backwards", quote(to) + " is the older one",
                "give it as " + after.id + ".." + before.id);
  }
  RecordedStep range{
      .operation = {.created_ms = after.created_ms}, .before_id = before.id, .after_id = after.id};
  for (catalog::Member member : before.members) {
    const catalog::Member* later = after.member(member.resource_id);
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
  std::vector<RecordedStep>& steps = reversal.steps;
  for (const std::string& word : words) {
    const std::size_t dots = word.find("..");
    if (dots == std::string::npos) {
      steps.push_back(TRY(find_step(unit, word, {}, context)));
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
  const Records records = records_of(unit, last);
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

}  // namespace
}  // namespace workspace

Result<RollbackResult> Workspace::revert(const std::vector<std::string>& steps,
                                         const RevertOptions& options,
                                         const Context& context) const {
  catch_up(*environment_, steps, options.resources, context);
  // To find the last step may need the store, whose lease must not be held while locks are awaited.
  std::vector<std::string> words = steps;
  const auto last = std::ranges::find(words, "last", to_lower);
  if (last != words.end()) {
    *last = TRY(with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) {
      return find_step(unit, "last", options.resources, context).map(&workspace::RecordedStep::id);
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
  const auto is_of_session = [&](const workspace::UnitOfWork&,
                                 const workspace::RecordedStep& step) {
    return step.operation.session == session;
  };
  catch_up(*environment_, is_of_session, context);
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) {
    return workspace::revert_all_of(unit, session, options, context);
  });
}

}  // namespace agents
