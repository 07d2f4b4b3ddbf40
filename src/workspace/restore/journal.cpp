#include "workspace/restore/journal.hpp"

#include <algorithm>

#include "workspace/names.hpp"

namespace agents {
namespace workspace {

using catalog::Step;

Advice to_finish(const std::string& command, const std::string& checkpoint_id) {
  // Only the command line has options, undo and commits.
  return command == "agents rollback " + checkpoint_id
             ? next_step(Action::kRollback, "to finish it, run", checkpoint_id)
             : on_command_line("to finish it, run: " + command);
}

Result<void> Journal::begin(catalog::Checkpoint& safety, const std::string& target_id) {
  return catalog_.transaction([&]() -> Result<void> {
    TRY(catalog_.add_checkpoint(safety));
    safety_id_ = safety.id;
    std::vector<Step> interrupted = TRY(catalog_.unfinished_restores());
    std::erase_if(interrupted,
                  [&](const Step& step) { return safety.member(step.resource_id) == nullptr; });
    const bool repeats =
        interrupted.size() == safety.members.size() &&
        std::ranges::all_of(interrupted, [&](const Step& step) {
          return step.target == target_id && step.operation == interrupted[0].operation;
        });
    for (const Step& old : interrupted) {
      // Overtaken, it ends where it got to, and can be undone from there.
      Step ended = old;
      ended.state = repeats || old.kind == kUndo ? Step::State::kClosed : Step::State::kDone;
      ended.after = safety.member(old.resource_id)->manifest;
      TRY(overwrite(old, ended));
    }
    for (const Step& old : reason_.undoes) {
      Step closed = old;
      closed.state = Step::State::kClosed;
      TRY(overwrite(old, closed));
    }
    const std::int64_t operation = TRY(catalog_.next_operation());
    for (const catalog::Member& member : safety.members) {
      TRY(catalog_.save_step(
          steps_.emplace_back(Step{.operation = operation,
                                   .resource_id = member.resource_id,
                                   .kind = reason_.kind,
                                   .before = repeats ? interrupted[0].before : safety.id,
                                   .target = target_id,
                                   .finish_command = reason_.command})));
    }
    return {};
  });
}

Result<void> Journal::finish(const std::vector<Manifest>& reached) {
  return catalog_.transaction([&]() -> Result<void> {
    for (std::size_t i = 0; i < steps_.size(); ++i) {
      // An undo is not itself a target of undo, which so walks further back each time.
      steps_[i].state = reason_.kind == kUndo ? Step::State::kClosed : Step::State::kDone;
      steps_[i].after = reached[i];
      TRY(catalog_.save_step(steps_[i]));
      TRY(catalog_.set_baseline(steps_[i].resource_id, reached[i]));
    }
    return {};
  });
}

Result<void> Journal::cancel() {
  return catalog_.transaction([&]() -> Result<void> {
    for (const Step& step : steps_) TRY(catalog_.remove_step(step));
    for (const Step& step : overwritten_) TRY(catalog_.save_step(step));
    return catalog_.remove_checkpoint(safety_id_);
  });
}

Result<void> Journal::overwrite(const Step& old, const Step& updated) {
  overwritten_.push_back(old);
  return catalog_.save_step(updated);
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
