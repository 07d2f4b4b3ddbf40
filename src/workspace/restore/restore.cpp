#include "workspace/restore/restore.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "base/advice.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/checkpoints/diff.hpp"
#include "workspace/checkpoints/news.hpp"

namespace agents::workspace {
namespace {

// One resource's part in a restore.
struct RestorePart {
  const BoundResource* resource;
  const Manifest* target;
  const Scope* scope;
  std::optional<Manifest> latest;
  std::unique_ptr<Restore> restore;
  Manifest present;
  Manifest reached;  // In a rehearsal: where it would end.

  const std::string& name() const { return resource->record.name; }
};

// Fails with kConflict unless `present` is the state that the step left.
Result<void> check_unchanged_since(const catalog::Step& step, const BoundResource& resource,
                                   const Manifest& present, const Job& job) {
  if (step.is_unfinished_restore()) return {};
  if (step.after && TRY(is_same_state(resource, *step.after, present, job))) return {};
  return fail(
      ErrorCode::kConflict,
      step.after ? "it has changed since that " + step.kind
                 : "the outcome of that " + step.kind + " was not recorded",
      {},
      next_step(Action::kRollback, "to go back anyway, later changes included, run", step.before));
}

class RestoreRun {
 public:
  RestoreRun(UnitOfWork& unit, ChunkStore& store, const RestorePlan& plan,
             const RestoreReason& reason, const Context& context)
      : unit_(unit), store_(store), plan_(plan), reason_(reason), context_(context) {
    for (std::size_t i = 0; i < plan.resources.size(); ++i) {
      parts_.push_back({&plan.resources[i], &plan.targets[i].manifest, &plan.scopes[i]});
    }
  }

  // `durable` is the store that it was given.
  Result<RollbackResult> run(store::Store& durable) {
    Journal journal(unit_.catalog(), reason_);
    TRY(begin(journal, durable).map_error(untouched));
    const auto applied =
        for_each_part(&RestoreRun::prepare)
            .and_then([&] { return for_each_part(&RestoreRun::apply); })
            .and_then([&] { return for_each_part(&RestoreRun::remove_emptied_folders); })
            .and_then([&] { return durable.commit(); })
            .and_then([&] { return journal.finish(states_reached()); });
    if (applied) return result(journal);
    if (!written_) {
      return journal.cancel() ? Failure(untouched(applied.error())) : Failure(applied.error());
    }
    Error error = applied.error();
    advise_also(
        error,
        "the " + reason_.kind + " is unfinished" + to_finish(reason_.command, plan_.checkpoint_id) +
            next_step(Action::kRollback, "to go back to before it, run", journal.replaced_id()));
    return Failure(std::move(error));
  }

  Result<RollbackResult> rehearse(const std::optional<DiffLimits>& limits) {
    TRY(examine_parts()
            .and_then([&] { return for_each_part(&RestoreRun::rehearse_part); })
            .map_error(untouched));
    RollbackResult result{.checkpoint_id = plan_.checkpoint_id};
    result.preview.to = plan_.checkpoint_id;
    for (const RestorePart& part : parts_) {
      if (limits) TRY(preview(part, *limits, result.preview));
      if (part.resource->location.remote) {
        warnings_.push_back(quote(part.name()) + " is on another machine");
      }
    }
    std::ranges::sort(result.preview.resources, {}, &ResourceChanges::resource);
    result.warnings = std::move(warnings_);
    return result;
  }

 private:
  using Stage = Result<void> (RestoreRun::*)(RestorePart&);

  static Error untouched(Error error) {
    error.cause += error.cause.empty() ? "nothing was changed" : "; nothing was changed";
    return error;
  }

  Job job(const RestorePart& part) const {
    return {store_, *part.scope, context_, part.latest ? &*part.latest : nullptr};
  }

  Result<void> examine_parts() {
    TRY(for_each_undamaged_part(&RestoreRun::capture));
    TRY(for_each_undamaged_part(&RestoreRun::check));
    for (const RestorePart& part : parts_) {
      safety_.members.push_back(member_of(*part.resource, *part.scope, part.present));
      std::ranges::move(TRY(new_gaps_in(unit_, safety_.members.back())),
                        std::back_inserter(warnings_));
    }
    return {};
  }

  Result<void> begin(Journal& journal, store::Store& durable) {
    // What is about to be overwritten must not depend on a stored copy that has gone bad.
    TRY(durable.inspect(0, context_));
    durable.distrust_stored_copies();
    TRY(examine_parts());
    TRY(durable.commit());
    safety_.stored_bytes = durable.bytes_added();
    return journal.begin(safety_, plan_.checkpoint_id);
  }

  Result<void> run_stage(Stage stage, RestorePart& part) {
    const char* headline = "cannot roll back ";
    if (reason_.kind == kUndo) headline = "cannot undo in ";
    if (reason_.kind == kCommit) headline = "cannot commit to ";
    return retitled(without_exceptions([&] { return (this->*stage)(part); }),
                    headline + quote(part.name()))
        .map_error([this](Error error) { return with_fitting_offer(std::move(error)); });
  }

  // Only a rollback can leave part of its work undone.
  Error with_fitting_offer(Error error) const {
    if (!advises(error, Action::kSkipUnrestorable) || reason_.kind == "rollback") return error;
    Advice advice = advice_of(error);
    const auto offer =
        std::ranges::find(advice.steps, Action::kSkipUnrestorable, &NextStep::action);
    offer->text = "to restore everything else: agents rollback " + plan_.checkpoint_id +
                  " --skip-unrestorable";
    if (reason_.kind == kCommit) advice.steps.erase(offer, advice.steps.end());
    return advised(std::move(error), std::move(advice));
  }

  Result<void> for_each_part(Stage stage) {
    for (RestorePart& part : parts_) TRY(run_stage(stage, part));
    return {};
  }

  // On request, a part whose stored copy is damaged drops out, as long as another remains.
  Result<void> for_each_undamaged_part(Stage stage) {
    for (auto part = parts_.begin(); part != parts_.end();) {
      auto done = run_stage(stage, *part);
      if (done) {
        ++part;
        continue;
      }
      if (done.error().code != ErrorCode::kDamaged || !store_.any_lost()) return done;
      if (!part->scope->skip_damaged) return Failure(with_way_round(done.error()));
      if (parts_.size() == 1) return done;
      warnings_.push_back(fmt::format("skipped '{}': {}", part->name(), done.error().cause));
      part = parts_.erase(part);
    }
    return {};
  }

  Error with_way_round(Error error) const {
    if (reason_.kind == kCommit || advises(error, Action::kSkipDamaged)) return error;
    const std::string rollback =
        reason_.kind == kUndo ? "agents rollback " + plan_.checkpoint_id : reason_.command;
    advise_also(error, next_step(Action::kSkipDamaged,
                                 "to restore what is intact: " + rollback + " --skip-damaged"));
    return error;
  }

  Result<void> capture(RestorePart& part) {
    TRY(context_.check());
    context_.begin("Saving " + part.name(), part.target->size);
    part.latest = TRY(unit_.catalog().baseline(part.resource->record.id));
    part.restore = TRY(part.resource->as<Checkpointable>()->begin_restore(*part.target, job(part)));
    part.present = TRY(part.restore->capture());
    return {};
  }

  Result<void> check(RestorePart& part) {
    context_.begin("Checking " + part.name(), 0);
    for (const catalog::Step& step : reason_.undoes) {
      if (step.resource_id != part.resource->record.id) continue;
      TRY(check_unchanged_since(step, *part.resource, part.present, job(part)));
    }
    if (reason_.expected &&
        !TRY(is_same_state(*part.resource, *reason_.expected, part.present, job(part)))) {
      return fail(ErrorCode::kConflict, "it has just been changed", {},
                  "stop the program that writes it, and try again");
    }
    return part.restore->check();
  }

  Result<void> rehearse_part(RestorePart& part) {
    context_.begin("Trying it on " + part.name(), 0);
    TRY(part.restore->rehearse());
    part.reached = TRY(part.restore->goal()).value_or(*part.target);
    release(part);
    return {};
  }

  Result<void> preview(const RestorePart& part, const DiffLimits& limits, ChangeSet& all) {
    auto changes = compare(*part.resource, part.present, part.reached, limits, job(part));
    if (!changes && changes.error().code == ErrorCode::kDamaged && part.scope->skip_damaged) {
      warnings_.push_back(unit_.describe(changes.error()));
    } else {
      all.resources.push_back(TRY(std::move(changes)));
    }
    return {};
  }

  Result<void> prepare(RestorePart& part) {
    context_.begin("Preparing " + part.name(), 0);
    auto prepared = without_exceptions([&] { return part.restore->prepare(); });
    written_ = written_ || part.restore->has_written();
    return prepared;
  }

  Result<void> apply(RestorePart& part) {
    context_.begin("Restoring " + part.name(), 0);
    const bool earlier = std::exchange(written_, true);  // It stays so if apply() throws.
    const auto reached = part.restore->apply();
    written_ = earlier || part.restore->has_written();
    release(part);
    part.reached = TRY(reached);
    return {};
  }

  void release(RestorePart& part) {
    for (const std::string& line : part.restore->warnings()) {
      warnings_.push_back(part.name() + ": " + line);
    }
    part.restore.reset();
  }

  // A folder that held another member had to stay. If that member is gone now, so can it be.
  Result<void> remove_emptied_folders(RestorePart& part) {
    const fs::path& root = part.resource->location.path;
    const auto is_gone_from_it = [&](const RestorePart& inner) {
      return &inner != &part && inner.reached.condition == Condition::kAbsent &&
             is_within(inner.resource->location.path, root);
    };
    if (root.empty() || std::ranges::none_of(parts_, is_gone_from_it)) return {};
    part.reached =
        TRY(restore_without_journal(*part.resource, *part.target, &part.reached, job(part)));
    return {};
  }

  std::vector<Manifest> states_reached() const {
    std::vector<Manifest> states;
    std::ranges::transform(parts_, std::back_inserter(states), &RestorePart::reached);
    return states;
  }

  RollbackResult result(const Journal& journal) const {
    RollbackResult result{.checkpoint_id = plan_.checkpoint_id,
                          .replaced_checkpoint_id = journal.replaced_id(),
                          .warnings = warnings_};
    for (const RestorePart& part : parts_) {
      const bool changed = part.reached.state != part.present.state;
      (changed ? result.restored : result.unchanged).push_back(part.name());
      // Its path led through a link that the restore of a folder around it has removed.
      const auto now = part.resource->handler->location();
      if (now && now->text != part.resource->location.text) {
        result.warnings.push_back(
            fmt::format("'{}' points to '{}' again; repeat the rollback to restore it there",
                        part.name(), now->text));
      }
    }
    std::ranges::sort(result.restored);
    std::ranges::sort(result.unchanged);
    return result;
  }

  UnitOfWork& unit_;
  ChunkStore& store_;
  const RestorePlan& plan_;
  const RestoreReason& reason_;
  const Context& context_;
  catalog::Checkpoint safety_{
      .automatic = true,
      .message = fmt::format(
          "before the {} {}", reason_.kind,
          reason_.source.empty() ? "to " + plan_.checkpoint_id : "of " + reason_.source)};
  std::list<RestorePart> parts_;  // A list, since each restore refers to its part.
  std::vector<std::string> warnings_ = plan_.warnings;
  bool written_ = false;
};

}  // namespace

Result<RollbackResult> run_restore(UnitOfWork& unit, const RestorePlan& plan,
                                   const RestoreReason& reason, const Context& context) {
  store::Store& store = *TRY(unit.store(context));
  return RestoreRun(unit, store, plan, reason, context).run(store);
}

Result<RollbackResult> rehearse_restore(UnitOfWork& unit, const RestorePlan& plan,
                                        const RestoreReason& reason,
                                        const std::optional<DiffLimits>& limits,
                                        store::ScratchStore& scratch, const Context& context) {
  TRY(TRY(unit.store(context))->inspect(0, context));
  scratch.distrust_stored_copies();
  return RestoreRun(unit, scratch, plan, reason, context).rehearse(limits);
}

Result<Manifest> restore_without_journal(const BoundResource& resource, const Manifest& target,
                                         const Manifest* expected, const Job& job) {
  const auto restore =
      TRY(TRY(resource.require<Checkpointable>("rollbacks"))->begin_restore(target, job));
  const Manifest present = TRY(restore->capture());
  if (expected != nullptr && expected->state != present.state) return *expected;
  TRY(restore->check());
  TRY(restore->prepare());
  return restore->apply();
}

}  // namespace agents::workspace
