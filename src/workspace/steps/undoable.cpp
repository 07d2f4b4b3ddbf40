#include "workspace/steps/undoable.hpp"

#include <fmt/core.h>

#include "base/advice.hpp"
#include "base/text.hpp"
#include "handlers/database/foreign_handler.hpp"
#include "store/reachability.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/checkpoints/diff.hpp"
#include "workspace/checkpoints/news.hpp"
#include "workspace/checkpoints/size_limit.hpp"
#include "workspace/restore/journal.hpp"

namespace agents::workspace {
namespace {

using catalog::Step;

// A capture reuses stored chunks unread, and the resource may hold the only good copy of one.
Result<catalog::Checkpoint> capture_soundly(UnitOfWork& unit, const BoundResource& resource,
                                            std::string_view path, CheckpointOptions options,
                                            const Context& context) {
  catalog::Checkpoint checkpoint = TRY(capture_set(unit, {&resource, 1}, options, context));
  const catalog::Member& member = checkpoint.members.front();
  const Job job{*TRY(unit.store(context)), member.scope, context};
  context.begin("Checking " + resource.record.name, 0);
  const auto checked =
      resource.as<Checkpointable>()
          ->part_at(member.manifest, path, job.store)
          .and_then([&](const Node& part) { return store::check_links(part, job); });
  if (checked) return checkpoint;
  if (checked.error().code != ErrorCode::kDamaged) return Failure(checked.error());
  options.rehash = true;
  return capture_set(unit, {&resource, 1}, options, context);
}

// The change has happened, so nothing that goes wrong here may look like its failure.
ChangeRecord record_of(UnitOfWork& unit, const BoundResource& resource,
                       const catalog::Checkpoint& before, const Step& step,
                       const WriteOptions& options, std::vector<std::string> news) {
  ChangeRecord record{.checkpoint_id = before.id, .warnings = std::move(news)};
  if (!options.report_changes || !step.after) return record;
  const catalog::Member& member = before.members.front();
  auto changes = unit.store({}).and_then([&](store::Store* store) {
    return compare(resource, member.manifest, *step.after, options.limits,
                   {*store, member.scope, {}});
  });
  if (changes) {
    record.changes = std::move(*changes);
  } else {
    record.warnings.push_back(unit.describe(changes.error()));
  }
  return record;
}

}  // namespace

Result<void> check_changeable(const UnitOfWork& unit, const ResourceRecord& record) {
  if (record.read_only) {
    return fail(ErrorCode::kReadOnly, "it is read-only", {},
                on_command_line(
                    fmt::format("allow changes with: agents resource add {} {} --update --writable",
                                record.type, record.name)));
  }
  for (const Step& step : TRY(unit.catalog().unfinished_restores())) {
    if (step.resource_id != record.id) continue;
    return fail(ErrorCode::kConflict, "it is in the middle of a rollback", {},
                to_finish(step.finish_command, step.target));
  }
  return {};
}

Result<void> finish_step(UnitOfWork& unit, const BoundResource& resource, const Scope& scope,
                         Step& step, const Context& context) {
  store::Store& store = *TRY(unit.store(context));
  const Manifest after = TRY(capture_state(unit, resource, {store, scope, context}));
  TRY(store.commit());
  step.after = after;
  step.state = Step::State::kDone;
  return unit.catalog().transaction([&]() -> Result<void> {
    TRY(unit.catalog().save_step(step));
    return unit.catalog().set_baseline(step.resource_id, after);
  });
}

Result<std::vector<Step>> begin_steps(const UnitOfWork& unit, catalog::Checkpoint& before,
                                      const std::string& kind) {
  const catalog::Catalog& catalog = unit.catalog();
  std::vector<Step> steps;
  TRY(catalog.transaction([&]() -> Result<void> {
    TRY(catalog.add_checkpoint(before));
    const std::int64_t operation = TRY(catalog.next_operation());
    for (const catalog::Member& member : before.members) {
      TRY(catalog.save_step(
          steps.emplace_back(Step{operation, member.resource_id, kind, before.id})));
    }
    return {};
  }));
  return steps;
}

Result<ChangeRecord> run_undoable(UnitOfWork& unit, const BoundResource& resource,
                                  const std::string& kind, std::string_view path,
                                  const WriteOptions& options, const Change& change,
                                  const Context& context) {
  TRY(unit.lock({&resource.record}, context));
  TRY(check_changeable(unit, resource.record));
  Writable& writable = *TRY(resource.require<Writable>("writing"));
  auto* checkpoints = resource.as<Checkpointable>();
  if (options.checkpoint && resource.as<handlers::ForeignDatabaseHandler>() != nullptr) {
    Failure refusal = resource.unsupported("checkpoints");
    advise(refusal.value(),
           "nothing was changed" +
               on_command_line("to go ahead without an undo, add --no-checkpoint"));
    return refusal;
  }
  if (!options.checkpoint || checkpoints == nullptr) {
    TRY(change(writable));
    if (!options.checkpoint) return ChangeRecord();
    return ChangeRecord{
        .warnings = {"this type has no checkpoints, so the change cannot be undone"}};
  }

  const Scope scope = scope_within(unit, resource);
  TRY(checkpoints->check_covered(path, scope));
  TRY(check_size_limit(unit, resource, context));
  const std::string message = "before the " + kind + (path.empty() ? "" : " of " + quote(path));
  catalog::Checkpoint before =
      TRY(capture_soundly(unit, resource, path, {.message = message, .automatic = true}, context));
  std::vector<std::string> news = TRY(news_of(unit, {&resource, 1}, before, context));
  Step step = TRY(begin_steps(unit, before, kind)).front();

  auto changed = without_exceptions([&] { return change(writable); });
  // Not cancellable: the change has happened, and undo needs to know what it left.
  const auto finished = finish_step(unit, resource, scope, step, {});
  if (changed) {
    ChangeRecord record = record_of(unit, resource, before, step, options, std::move(news));
    if (!finished) {
      record.warnings.push_back("undo will refuse this change: " + finished.error().message);
    }
    return record;
  }
  if (step.after && step.after->state == before.members.front().manifest.state) {
    TRY(unit.catalog().remove_checkpoint(before.id));
  } else {
    advise_also(
        changed.error(),
        next_step(Action::kRollback, "the state before is kept; to return to it, run", before.id));
  }
  return Failure(changed.error());
}

}  // namespace agents::workspace
