// Another program's work as one step of the history.

#include <algorithm>

#include "base/text.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/checkpoints/checkpoint.hpp"
#include "workspace/checkpoints/diff.hpp"
#include "workspace/checkpoints/narrowing.hpp"
#include "workspace/checkpoints/news.hpp"
#include "workspace/restore/plan.hpp"
#include "workspace/steps/recording.hpp"
#include "workspace/steps/summary.hpp"
#include "workspace/steps/undoable.hpp"

namespace agents {
namespace workspace {
namespace {

using catalog::Step;

// What went through agents during the run is part of the run, and is undone with it.
Result<Step> absorb_inner_steps(const UnitOfWork& unit, const ResourceRecord& record,
                                std::int64_t operation) {
  std::vector<Step> steps = TRY(unit.catalog().steps_since(record.id, operation));
  const auto run = std::ranges::find(steps, operation, &Step::operation);
  if (run == steps.end()) return fail(ErrorCode::kNotFound, "the record of the run is gone");
  for (Step& inner : std::span(steps.begin(), run)) {
    if (inner.state != Step::State::kDone) continue;
    inner.state = Step::State::kClosed;
    TRY(unit.catalog().save_step(inner));
  }
  return std::move(*run);
}

Result<void> finish_member(UnitOfWork& unit, const catalog::Member& member, const StartedRun& run,
                           const DiffLimits& limits, ChangeSet& changes, const Context& context) {
  const ResourceRecord* record = resource_with_id(unit, member.resource_id);
  if (record == nullptr) return fail(ErrorCode::kNotFound, "the resource was removed");
  const BoundResource resource = TRY(unit.bind(*record));
  const Scope scope = merged(member.scope, scope_within(unit, resource));
  Step step = TRY(absorb_inner_steps(unit, *record, run.operation));
  TRY(finish_step(unit, resource, scope, step, context));
  const Manifest after = step.after.value_or(member.manifest);
  const Job job{*TRY(unit.store(context)), scope, context};
  changes.resources.push_back(TRY(compare(resource, member.manifest, after, limits, job)));
  remember_touches(unit, {.number = run.operation, .id = run.step_id}, record->id,
                   changes.resources.back());
  // The caller decides by this whether there is anything to roll back.
  if (changes.resources.back().empty() &&
      !TRY(is_same_state(resource, member.manifest, after, job))) {
    changes.notes.push_back(quote(member.name) + " has changed in a way that the diff cannot show");
  }
  Narrowing(unit, member, {}).apply(changes.resources.back());
  return {};
}

// The program may destroy any part of the resources, so every pack that holds one is read.
Result<catalog::Checkpoint> capture_before_run(UnitOfWork& unit,
                                               const std::vector<BoundResource>& set,
                                               const std::string& message, const Context& context) {
  CheckpointOptions options{.message = message, .automatic = true};
  catalog::Checkpoint checkpoint = TRY(capture_set(unit, set, options, context));
  if (TRY(read_back(*TRY(unit.store(context)), checkpoint.members, context))) return checkpoint;
  options.rehash = true;
  return capture_set(unit, set, options, context);
}

Result<StartedRun> begin_run(UnitOfWork& unit, const Records& records, const RunOptions& options,
                             const Context& context) {
  std::vector<std::string> warnings;
  const std::vector<BoundResource> set = TRY(bind_members(unit, records, warnings));
  TRY(unit.lock(records, context));
  for (const BoundResource& resource : set) {
    const std::string headline = "cannot guard " + quote(resource.record.name);
    TRY(retitled(check_changeable(unit, resource.record), headline));
    if (options.may_roll_back)
      TRY(retitled(check_agreed(resource, options.allow_remote), headline));
  }
  const std::string message =
      "before the run" + (options.description.empty() ? "" : " of " + quote(options.description));
  catalog::Checkpoint before = TRY(capture_before_run(unit, set, message, context));
  std::ranges::move(TRY(news_of(unit, set, before, context)), std::back_inserter(warnings));
  const catalog::Operation operation =
      TRY(begin_operation(unit, before, {.kind = "run"},
                          options.command.empty() ? options.description : options.command))
          .operation;
  return StartedRun{result_of(before, std::move(warnings)), operation.number, operation.id};
}

// A member that cannot be read keeps none of the others from being recorded.
Result<ChangeSet> finish_run(UnitOfWork& unit, const StartedRun& run, const DiffLimits& limits,
                             const Context& context) {
  const catalog::Checkpoint before = TRY(find_checkpoint(unit, run.before.checkpoint_id));
  Records records;
  for (const ResourceRecord& record : unit.resources()) {
    if (before.member(record.id) != nullptr) records.push_back(&record);
  }
  TRY(unit.lock(records, context));
  ChangeSet changes{.from = before.id};
  for (const catalog::Member& member : before.members) {
    const auto finished = retitled(finish_member(unit, member, run, limits, changes, context),
                                   "cannot tell what changed in " + quote(member.name));
    TRY(context.check());
    if (!finished) changes.notes.push_back(unit.describe(finished.error()));
  }
  return changes;
}

}  // namespace
}  // namespace workspace

Result<StartedRun> Workspace::begin_run(const std::vector<std::string>& selectors,
                                        const RunOptions& options, const Context& context) const {
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) -> Result<StartedRun> {
    return workspace::begin_run(unit, TRY(select(unit, selectors)), options, context);
  });
}

Result<ChangeSet> Workspace::finish_run(const StartedRun& run, const DiffLimits& limits,
                                        const Context& context) const {
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) {
    return workspace::finish_run(unit, run, limits, context);
  });
}

}  // namespace agents
