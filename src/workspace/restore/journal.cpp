#include "workspace/restore/journal.hpp"

#include <algorithm>
#include <ranges>

#include "base/text.hpp"
#include "workspace/names.hpp"

namespace agents {
namespace workspace {

using catalog::Step;

constexpr std::string_view kGoalMessage = "the goal of a merge";

std::string flags_for(const std::vector<std::string>& resources, const Selection& selection) {
  std::string flags;
  for (const auto& [flag, values] : {std::pair{" --resource ", &resources},
                                     {" --table ", &selection.tables},
                                     {" --column ", &selection.columns},
                                     {" --path ", &selection.paths}}) {
    for (const std::string& value : *values) flags += flag + shell_word(value);
  }
  return selection.where.empty() ? flags : flags + " --where " + shell_word(selection.where);
}

Advice to_finish(const std::string& command, const std::string& checkpoint_id) {
  // Only the command line has options, undo and commits.
  return command == "agents rollback " + checkpoint_id
             ? next_step(Action::kRollback, "to finish it, run", checkpoint_id)
             : on_command_line("to finish it, run: " + command);
}

Result<bool> is_unfinished_merge(const catalog::Catalog& catalog, const Step& step) {
  if (!step.is_unfinished_restore()) return false;
  const std::vector<catalog::Checkpoint> target = TRY(catalog.checkpoints(step.target));
  return !target.empty() && target.front().automatic && target.front().message == kGoalMessage;
}

Result<void> Journal::close(const Step& undone) {
  for (Step& step : TRY(catalog_.steps_of(undone.operation))) {
    if (step.resource_id != undone.resource_id) continue;
    overwritten_.push_back(step);
    step.state = Step::State::kClosed;
    TRY(catalog_.save_step(step));
  }
  return {};
}

Result<void> Journal::begin(catalog::Checkpoint& safety, std::string target_id,
                            catalog::Checkpoint goals) {
  return catalog_.transaction([&]() -> Result<void> {
    const std::vector<Step> unfinished = TRY(catalog_.unfinished_restores());
    std::vector<Step> interrupted;  // In the order of the members.
    for (const catalog::Member& member : safety.members) {
      for (const Step& step : unfinished) {
        if (step.resource_id == member.resource_id) interrupted.push_back(step);
      }
    }
    const auto is_repeated = [&](const Step& step) {
      return step.target == target_id && step.operation == interrupted[0].operation;
    };
    if (interrupted.size() == safety.members.size() &&
        std::ranges::all_of(interrupted, is_repeated)) {
      TRY(catalog_.add_checkpoint(safety));
      added_checkpoints_.push_back(safety.id);
      begun_ = {TRY(catalog_.operation(interrupted[0].operation)).value_or(catalog::Operation()),
                std::move(interrupted)};
      return {};
    }
    for (const Step& old : interrupted)
      TRY(overtake(old, safety.member(old.resource_id)->manifest));
    for (const Step& undone : reason_.undoes) TRY(close(undone));
    if (target_id.empty()) {
      goals.automatic = true;
      goals.message = kGoalMessage;
      TRY(catalog_.add_checkpoint(goals));
      target_id = added_checkpoints_.emplace_back(goals.id);
    }
    if (reason_.on_begin) TRY(reason_.on_begin());
    begun_ = TRY(begin_operation(
        unit_, safety,
        {.kind = std::string(reason_.kind), .target = target_id, .finish_command = reason_.command},
        reason_.command));
    added_checkpoints_.push_back(safety.id);
    return {};
  });
}

Result<void> Journal::finish(const std::vector<Manifest>& outcomes, bool isolated) {
  return catalog_.transaction([&]() -> Result<void> {
    std::vector<std::string> goals;
    overwritten_.push_back(begun_.steps.front());
    for (const Step& step : overwritten_) {
      if (TRY(is_unfinished_merge(catalog_, step))) goals.push_back(step.target);
    }
    for (std::size_t i = 0; i < begun_.steps.size(); ++i) {
      Step& step = begun_.steps[i];
      // An undo is not itself a target of undo, which so walks further back each time.
      if (step.kind == kUndo) step.state = Step::State::kClosed;
      TRY(end_step(unit_, step, outcomes[i]));
    }
    if (isolated) TRY(catalog_.set_isolated(begun_.operation.number));
    for (const Step& step : TRY(catalog_.unfinished_restores())) std::erase(goals, step.target);
    for (const std::string& id : goals) TRY(catalog_.remove_checkpoint(id));
    return reason_.on_finish ? reason_.on_finish() : Result<void>();
  });
}

Result<void> Journal::cancel() {
  return catalog_.transaction([&]() -> Result<void> {
    for (const Step& step : std::views::reverse(overwritten_)) TRY(catalog_.save_step(step));
    for (const std::string& id : added_checkpoints_) TRY(catalog_.remove_checkpoint(id));
    return {};
  });
}

// It ends where it got to, and can be undone from there.
Result<void> Journal::overtake(const Step& old, const Manifest& present) {
  overwritten_.push_back(old);
  Step ended = old;
  if (old.kind == kUndo) ended.state = Step::State::kClosed;
  return end_step(unit_, ended, present);
}

}  // namespace workspace

Result<std::vector<UnfinishedRollback>> Workspace::unfinished_rollbacks() const {
  using Found = std::vector<UnfinishedRollback>;
  return with_unit_of_work(*environment_, [](workspace::UnitOfWork& unit) -> Result<Found> {
    // One that is still running holds its resource's lock. The log is read again under the locks,
    // in case one has just finished.
    std::map<std::string, std::optional<FileLock>> idle;
    for (const catalog::Step& step : TRY(unit.catalog().unfinished_restores())) {
      idle[step.resource_id] =
          TRY(FileLock::try_acquire(unit.home().lock(step.resource_id), FileLock::Mode::kShared));
    }
    Found found;
    std::int64_t operation = 0;
    for (const catalog::Step& step : TRY(unit.catalog().unfinished_restores())) {
      const auto* record = workspace::resource_with_id(unit, step.resource_id);
      if (record == nullptr || !idle[step.resource_id]) continue;
      if (std::exchange(operation, step.operation) != step.operation) {
        found.push_back(
            {.finish_command = step.finish_command, .replaced_checkpoint_id = step.before});
      }
      found.back().resources.push_back(record->name);
    }
    for (UnfinishedRollback& rollback : found) std::ranges::sort(rollback.resources);
    return found;
  });
}

}  // namespace agents
