#include "workspace/steps/listing.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "workspace/calls/call.hpp"
#include "workspace/calls/present.hpp"
#include "workspace/steps/summary.hpp"

namespace agents {
namespace workspace {
namespace {

// No records stand for all.
void keep_parts_in(const Records& records, RecordedStep& step) {
  std::erase_if(step.parts, [&](const StepPart& part) {
    return !records.empty() &&
           std::ranges::count(records, part.row.resource_id, &ResourceRecord::id) == 0;
  });
}

Result<std::vector<Touch>> touches_of(UnitOfWork& unit, const RecordedStep& step,
                                      const Selection& selection, const Context& context) {
  std::vector<Touch> touches;
  for (const StepPart& part : step.parts) {
    std::ranges::move(TRY(touches_of(unit, step, part, selection, context)),
                      std::back_inserter(touches));
  }
  return touches;
}

Result<StepInfo> info_of(UnitOfWork& unit, const RecordedStep& step, const Context& context) {
  const catalog::Operation& operation = step.operation;
  StepInfo info{.id = step.id,
                .kind = step.kind,
                .command = operation.command,
                .session = operation.session,
                .prompt = operation.prompt,
                .created = std::chrono::system_clock::time_point(
                    std::chrono::milliseconds(operation.created_ms)),
                .before = step.before_id,
                .after = step.after_id,
                .isolated = operation.isolated};
  info.summary = summarize(TRY(touches_of(unit, step, {}, context)));
  for (const StepPart& part : step.parts) info.resources.push_back(part.before.name);
  return info;
}

Result<std::vector<StepInfo>> list_steps(UnitOfWork& unit, const StepFilter& filter,
                                         const Context& context) {
  const Records records =
      filter.selector.empty() ? Records() : TRY(select(unit, {filter.selector}));
  std::vector<StepInfo> steps;
  const auto add = [&](RecordedStep& step) -> Result<bool> {
    TRY(context.check());
    keep_parts_in(records, step);
    if (step.parts.empty() || (!filter.selection.empty() &&
                               TRY(touches_of(unit, step, filter.selection, context)).empty())) {
      return true;
    }
    StepInfo info = TRY(info_of(unit, step, context));
    if (!info.summary.empty() || (filter.all && !step.is_outside()))
      steps.push_back(std::move(info));
    return steps.size() != filter.limit;
  };
  if (filter.limit == 0) return steps;
  TRY(for_each_step(
      unit, {.resource_id = records.size() == 1 ? records[0]->id : "", .session = filter.session},
      add));
  return steps;
}

Result<RecordedStep> last_step(UnitOfWork& unit, const std::vector<std::string>& selectors,
                               const Context& context) {
  const Records records = selectors.empty() ? Records() : TRY(select(unit, selectors));
  std::optional<RecordedStep> last;
  TRY(for_each_step(unit, {}, [&](RecordedStep& step) -> Result<bool> {
    if (step.is_outside()) return true;
    // It could not be brought up to date, and is most likely the very command that asks.
    if (step.after_id.empty() && TRY(is_running(unit, step.operation.number))) return true;
    RecordedStep chosen = step;
    keep_parts_in(records, chosen);
    if (TRY(touches_of(unit, chosen, {}, context)).empty()) return true;
    last = std::move(step);
    return false;
  }));
  if (last) return check_not_running(unit, *last).map([&] { return std::move(*last); });
  return fail(ErrorCode::kNotFound, "no step has changed anything yet", {},
              next_step(Action::kLog, "to return to a checkpoint, see"));
}

}  // namespace

Result<RecordedStep> find_step(UnitOfWork& unit, std::string_view word,
                               const std::vector<std::string>& selectors, const Context& context) {
  const std::string prefix = to_lower(word);
  if (prefix == "last") return last_step(unit, selectors, context);
  if (could_be_id(prefix) && prefix.size() < kShortestStepPrefix) {
    return fail(ErrorCode::kAmbiguous, quote(word) + " is too short to name one step",
                "a prefix needs four characters", "give more of the id");
  }
  auto found = could_be_id(prefix) ? TRY(steps_named(unit, prefix)) : std::vector<RecordedStep>();
  if (found.size() == 1) return std::move(found.front());
  if (found.size() > 1) {
    return fail(ErrorCode::kAmbiguous, quote(word) + " is too short to name one step",
                fmt::format("{} and {} both start with it", found[0].id, found[1].id),
                "give more of the id");
  }
  return fail(ErrorCode::kNotFound, "there is no step " + quote_masked(word),
              find_checkpoint(unit, word) ? "that is the id of a checkpoint" : "",
              next_step(Action::kSteps, "see the ids with"));
}

Result<void> check_not_running(const UnitOfWork& unit, const RecordedStep& last) {
  if (!TRY(is_running(unit, last.operation.number))) return {};
  return fail(
      ErrorCode::kAmbiguous, "it is not clear which step is the last",
      fmt::format("{} has changes, but {} has not ended", last.id,
                  unit.is_restricted() ? "its command" : quote(excerpt_of(last.operation.command))),
      next_step(Action::kSteps, "name the step by its id; see"));
}

Result<void> check_ended(const RecordedStep& step) {
  if (!step.after_id.empty()) return {};
  return fail(ErrorCode::kConflict,
              fmt::format("the outcome of the {} {} was not recorded", step.kind, step.id),
              "it is still running, or was interrupted",
              next_step(Action::kRollback, "to go back anyway, later changes included, run",
                        step.before_id));
}

}  // namespace workspace

Result<std::vector<StepInfo>> Workspace::steps(const StepFilter& filter,
                                               const Context& context) const {
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) {
    return workspace::list_steps(unit, filter, context);
  });
}

Result<StepChanges> Workspace::show(std::string_view step, const CompareOptions& options,
                                    const Context& context) const {
  catch_up(*environment_, {std::string(step)}, options.resources, context);
  StepInfo info =
      TRY(with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) -> Result<StepInfo> {
        const workspace::RecordedStep found =
            TRY(find_step(unit, step, options.resources, context));
        TRY(check_ended(found));
        return workspace::info_of(unit, found, context);
      }));
  CompareOptions of_step = options;
  of_step.without_volatile = true;
  if (of_step.resources.empty()) of_step.resources = info.resources;
  ChangeSet changes = TRY(diff(info.before, info.after, of_step, context));
  return StepChanges{std::move(info), std::move(changes)};
}

}  // namespace agents
