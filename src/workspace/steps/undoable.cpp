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
#include "workspace/guards/enforcement.hpp"
#include "workspace/restore/journal.hpp"
#include "workspace/steps/dry_run.hpp"
#include "workspace/steps/recording.hpp"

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

std::string command_of(const BoundResource& resource, const ChangeRequest& request) {
  if (resource.as<Queryable>() != nullptr && request.kind == "write")
    return std::string(request.data);
  return fmt::format("agents resource {} {}{}", request.kind, shell_word(resource.record.name),
                     request.path.empty() ? "" : " " + shell_word(request.path));
}

bool is_bound_by_guard(const BoundResource& resource, const WriteOptions& options) {
  return !resource.record.guard.empty() && !options.break_guard;
}

// A server's change is judged in its own transaction. Any other can only be judged by a dry run.
Result<void> check_guard_ahead(UnitOfWork& unit, const BoundResource& resource,
                               std::string_view path, const WriteOptions& options,
                               const Change& change, const Context& context) {
  const bool is_server = resource.as<Queryable>() != nullptr && resource.location.path.empty();
  if (!is_bound_by_guard(resource, options) || (is_server && options.checkpoint)) return {};
  const auto tried =
      run_dry(unit, resource, path, {.checkpoint = false, .limits = {0, 0}}, change, context);
  if (tried) return check_allowed(tried->verdict);
  // What is wrong with it shows when it is made, and a step is judged afterwards too.
  return options.checkpoint ? context.check() : Failure(tried.error());
}

// A write or delete from its checkpoint to the record of its outcome.
class RecordedChange {
 public:
  RecordedChange(UnitOfWork& unit, const BoundResource& resource, catalog::Checkpoint before,
                 BegunOperation begun)
      : unit_(unit), resource_(resource), before_(std::move(before)), begun_(std::move(begun)) {}

  Result<void> make(const Change& change, std::string_view path, const WriteOptions& options,
                    const Context& context) {
    std::optional<Result<void>> made;
    const Change watched = [&](Writable& writable) { return *(made = change(writable)); };
    auto isolated = without_exceptions([&]() -> Result<std::optional<Transition>> {
      auto* isolating = resource_.as<Isolating>();
      if (isolating == nullptr) return std::nullopt;
      const Job job{*TRY(unit_.store(context)), member().scope, context};
      Job guarded = job;
      if (is_bound_by_guard(resource_, options)) {
        guarded.approve = [&](const Manifest& before, const Manifest& after) -> Result<void> {
          ResourceChanges changes = TRY(compare(resource_, before, after, {0, 0}, job));
          // Another connection would wait for the locks of this one.
          return check_allowed(foresee(unit_, resource_, std::move(changes), false, context));
        };
      }
      return isolating->isolate(watched, path, member().manifest, guarded);
    });
    if (const std::optional<Transition> transition = isolated.value_or(std::nullopt)) {
      recorded_ = record(*transition);
      return transition->failure ? Failure(*transition->failure) : Result<void>();
    }
    if (isolated) {
      made = without_exceptions([&] { return change(*resource_.as<Writable>()); });
    } else if (!made || !*made) {
      made = Failure(isolated.error());
    }
    // Not cancellable: the change has happened, and a revert needs to know what it left.
    recorded_ = finish_step(unit_, resource_, member().scope, step(), {});
    return *made;
  }

  // The change has happened, so nothing that goes wrong here may look like its failure.
  ChangeRecord report(const WriteOptions& options, std::vector<std::string> news) {
    ChangeRecord record{
        .checkpoint_id = before_.id, .warnings = std::move(news), .step_id = begun_.operation.id};
    if (!recorded_) {
      record.warnings.push_back("undo will refuse this change: " + recorded_.error().message);
    }
    if (auto verdict = judge(options)) {
      record.verdict = std::move(*verdict);
    } else {
      record.warnings.push_back(unit_.describe(verdict.error()));
    }
    const std::optional<Manifest>& after = step().after;
    if (!options.report_changes || !after) return record;
    auto changes = unit_.store({}).and_then([&](store::Store* store) {
      return compare(resource_, member().manifest, *after, options.limits,
                     {*store, member().scope, {}});
    });
    if (changes) {
      record.changes = std::move(*changes);
    } else {
      record.warnings.push_back(unit_.describe(changes.error()));
    }
    return record;
  }

  Failure give_up(Error error, const WriteOptions& options) {
    const std::optional<Manifest>& after = step().after;
    if (after && after->state == member().manifest.state &&
        unit_.catalog().remove_checkpoint(before_.id)) {
      return Failure(std::move(error));
    }
    if (advises(error, Action::kBreakGuard)) return Failure(std::move(error));
    // A script may fail after some of it was committed.
    const Verdict verdict =
        resource_.record.guard.empty() ? Verdict() : judge(options).value_or(Verdict());
    if (!verdict.breaches.empty()) {
      advise_also(error,
                  fmt::format("what it did breaks a guard ({}){}", join(verdict.breaches, "; "),
                              verdict.reverted_by.empty() ? "" : ", and was taken back"));
    }
    advise_also(error, next_step(Action::kRollback,
                                 "the state before is kept; to return to it, run", before_.id));
    return Failure(std::move(error));
  }

 private:
  catalog::Member& member() { return before_.members.front(); }
  Step& step() { return begun_.steps.front(); }

  Result<Verdict> judge(const WriteOptions& options) {
    const std::optional<RecordedStep> made = TRY(step_numbered(unit_, begun_.operation.number));
    if (!made) return Verdict();
    return enforce_guards(unit_, {*made}, options.break_guard ? "the person has agreed to it" : "",
                          {});
  }

  // What others wrote since the checkpoint becomes part of the outside step before this one.
  Result<void> record(const Transition& transition) {
    TRY(TRY(unit_.store({}))->commit());
    return unit_.catalog().transaction([&]() -> Result<void> {
      if (transition.before.state != member().manifest.state) {
        member().manifest = transition.before;
        TRY(unit_.catalog().replace_manifest(before_, member()));
      }
      if (transition.exact) TRY(unit_.catalog().set_isolated(begun_.operation.number));
      return end_step(unit_, step(), transition.after);
    });
  }

  UnitOfWork& unit_;
  const BoundResource& resource_;
  catalog::Checkpoint before_;
  BegunOperation begun_;
  Result<void> recorded_;
};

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
    return fail(
        ErrorCode::kConflict,
        fmt::format("it is in the middle of a {}", step.kind == kRevert ? kRevert : kRollback), {},
        to_finish(step.finish_command, step.target));
  }
  return {};
}

Result<ChangeRecord> run_undoable(UnitOfWork& unit, const BoundResource& resource,
                                  const ChangeRequest& request, const WriteOptions& options,
                                  const Change& change, const Context& context) {
  TRY(unit.home().require_writable());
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
  if (checkpoints != nullptr) {
    TRY(check_guard_ahead(unit, resource, request.path, options, change, context));
  }
  if (!options.checkpoint || checkpoints == nullptr) {
    TRY(change(writable));
    if (!options.checkpoint) return ChangeRecord();
    return ChangeRecord{
        .warnings = {"this type has no checkpoints, so the change cannot be undone"}};
  }

  const Scope scope = scope_within(unit, resource);
  const std::string_view path = request.path;
  TRY(checkpoints->check_covered(path, scope));
  TRY(check_size_limit(unit, resource, context));
  const std::string message =
      "before the " + request.kind + (path.empty() ? "" : " of " + quote(path));
  catalog::Checkpoint before =
      TRY(capture_soundly(unit, resource, path, {.message = message, .automatic = true}, context));
  std::vector<std::string> news = TRY(news_of(unit, {&resource, 1}, before, context));
  BegunOperation begun = TRY(begin_operation(unit, before, {.kind = request.kind},
                                             command_of(resource, request), options.message));

  RecordedChange recorded(unit, resource, std::move(before), std::move(begun));
  if (auto made = recorded.make(change, path, options, context); !made) {
    return recorded.give_up(made.error(), options);
  }
  return recorded.report(options, std::move(news));
}

}  // namespace agents::workspace
