#include "workspace/restore/restore.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "base/advice.hpp"
#include "base/os/paths.hpp"
#include "base/refusal.hpp"
#include "base/text.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/checkpoints/diff.hpp"
#include "workspace/checkpoints/news.hpp"
#include "workspace/restore/conflicts.hpp"

namespace agents::workspace {
namespace {

// One resource's part in a restore.
struct RestorePart {
  const BoundResource* resource;
  const Manifest* target;
  const Scope* scope;
  std::optional<Merge> merge;
  std::optional<Manifest> latest;
  std::unique_ptr<Restore> restore;
  Manifest present;
  Manifest goal;
  Manifest reached;

  const std::string& name() const { return resource->record.name; }
  bool is_blocked() const { return merge && merge->conflicts.blocking; }
};

std::string headline_for(std::string_view kind) {
  if (kind == kRollback) return "cannot roll back ";
  return kind == kCommit ? "cannot commit to " : fmt::format("cannot {} in ", kind);
}

class RestoreRun {
 public:
  RestoreRun(UnitOfWork& unit, ChunkStore& store, const RestorePlan& plan,
             const RestoreReason& reason, const Context& context)
      : unit_(unit), store_(store), plan_(plan), reason_(reason), context_(context) {
    for (std::size_t i = 0; i < plan.resources.size(); ++i) {
      parts_.push_back({&plan.resources[i], &plan.targets[i].manifest, &plan.scopes[i]});
      if (is_merge()) parts_.back().merge = plan.merges[i];
    }
  }

  // `durable` is the store that it was given.
  Result<RollbackResult> run(store::Store& durable, const std::optional<DiffLimits>& limits) {
    Journal journal(unit_, reason_);
    TRY(secure(durable).map_error(untouched));
    if (reason_.kind == kCommit && !resumes() && std::ranges::all_of(parts_, has_nothing_to_do)) {
      return RollbackResult{.conflicts = conflicts()};
    }
    TRY(begin(journal).map_error(untouched));
    const auto applied =
        for_each_part(&RestoreRun::prepare)
            .and_then([&] { return check_conflicts(); })
            .and_then([&] { return for_each_part(&RestoreRun::apply); })
            .and_then([&] { return for_each_part(&RestoreRun::remove_emptied_folders); })
            .and_then([&] { return durable.commit(); })
            .and_then([&] { return finish(journal); });
    if (applied) return result(journal, limits);
    if (!written_) {
      return journal.cancel() ? Failure(untouched(applied.error())) : Failure(applied.error());
    }
    Error error = applied.error();
    advise_also(
        error,
        fmt::format("the {} is unfinished", reason_.kind) +
            to_finish(reason_.command, plan_.checkpoint_id) +
            (is_merge() ? next_step(Action::kRevert, "to take it back, run", journal.step_id())
                        : next_step(Action::kRollback, "to go back to before it, run",
                                    journal.replaced_id())));
    return Failure(std::move(error));
  }

  Result<RollbackResult> rehearse(const std::optional<DiffLimits>& limits) {
    TRY(examine_parts()
            .and_then([&] { return for_each_part(&RestoreRun::rehearse_part); })
            .and_then([&] { return check_conflicts(); })
            .map_error(untouched));
    RollbackResult result{.checkpoint_id = plan_.checkpoint_id,
                          .reverted = reason_.reverted,
                          .conflicts = conflicts()};
    if (!is_merge()) result.preview.to = plan_.checkpoint_id;
    for (const RestorePart& part : parts_) {
      if (limits) TRY(add_changes(part, part.goal, *limits, result.preview));
      if (part.resource->location.remote) {
        warnings_.push_back(quote(part.name()) + " is on another machine");
      }
    }
    result.warnings = std::move(warnings_);
    return result;
  }

 private:
  using Stage = Result<void> (RestoreRun::*)(RestorePart&);

  static Error untouched(Error error) {
    error.cause += error.cause.empty() ? "nothing was changed" : "; nothing was changed";
    return error;
  }

  static bool has_nothing_to_do(const RestorePart& part) {
    return part.goal.state == part.present.state;
  }

  bool is_merge() const { return !plan_.merges.empty(); }
  // An interrupted merge goes on to the goal that it had, which is the plan's checkpoint.
  bool resumes() const { return is_merge() && plan_.merges[0].resumes && reason_.reverted.empty(); }

  Job job(const RestorePart& part) const {
    return {store_, *part.scope, context_, part.latest ? &*part.latest : nullptr};
  }

  Result<void> examine_parts() {
    TRY(for_each_undamaged_part(&RestoreRun::capture));
    TRY(check_selection_is_found());
    TRY(for_each_undamaged_part(&RestoreRun::check));
    if (std::ranges::any_of(parts_, &RestorePart::is_blocked)) {
      std::ignore = for_each_part(&RestoreRun::rehearse_part);  // It may find more conflicts.
      return check_conflicts();
    }
    for (const RestorePart& part : parts_) {
      safety_.members.push_back(member_of(*part.resource, *part.scope, part.present));
      std::ranges::move(TRY(new_gaps_in(unit_, safety_.members.back())),
                        std::back_inserter(warnings_));
    }
    return {};
  }

  Result<void> check_selection_is_found() const {
    if (!is_merge() || std::ranges::any_of(parts_, &RestorePart::is_blocked)) return {};
    std::set<std::string> found;
    for (const RestorePart& part : parts_) {
      if (part.merge) found.insert(part.merge->found.begin(), part.merge->found.end());
    }
    return check_found(plan_.merges[0].selection, found);
  }

  // It lets go of the locks, as it may take a while to find the steps that are in the way.
  Result<void> check_conflicts() {
    if (std::ranges::none_of(parts_, &RestorePart::is_blocked)) return {};
    for (RestorePart& part : parts_) part.restore.reset();
    return refusal_for(conflicts(), reason_.kind);
  }

  Conflicts conflicts() {
    Conflicts all;
    for (const RestorePart& part : parts_) {
      if (!part.merge || part.merge->conflicts.empty()) continue;
      Conflicts found = part.merge->conflicts;
      name_later_steps(unit_, *part.resource, part.present, reason_, job(part), found.listed);
      all.count += found.count;
      all.blocking = all.blocking || found.blocking;
      std::ranges::move(found.listed, std::back_inserter(all.listed));
    }
    all.listed.resize(std::min(all.listed.size(), Conflicts::kMaxListed));
    return all;
  }

  Result<void> secure(store::Store& durable) {
    // What is about to be overwritten must not depend on a stored copy that has gone bad.
    TRY(durable.inspect(0, context_));
    durable.distrust_stored_copies();
    TRY(examine_parts());
    TRY(durable.commit());
    safety_.stored_bytes = durable.bytes_added();
    return {};
  }

  Result<void> begin(Journal& journal) {
    if (!is_merge() || resumes()) return journal.begin(safety_, plan_.checkpoint_id, {});
    catalog::Checkpoint goals;
    for (const RestorePart& part : parts_) {
      goals.members.push_back(member_of(*part.resource, *part.scope, part.goal));
    }
    return journal.begin(safety_, {}, std::move(goals));
  }

  // What is read back of files, or after an interruption, may hold the work of others too.
  Result<void> finish(Journal& journal) {
    const auto is_locked = [](const RestorePart& part) {
      return part.resource->as<Queryable>() != nullptr;
    };
    std::vector<Manifest> outcomes;
    for (const RestorePart& part : parts_) {
      const Manifest& goal = resumes() ? *part.target : part.goal;
      const bool is_exact =
          !is_merge() || part.reached.state == goal.state || (is_locked(part) && !resumes());
      outcomes.push_back(is_exact ? part.reached : goal);
    }
    return unit_.catalog().transaction([&]() -> Result<void> {
      TRY(journal.finish(outcomes, is_merge() || std::ranges::all_of(parts_, is_locked)));
      for (const RestorePart& part : parts_) {
        TRY(unit_.catalog().set_baseline(part.resource->record.id, part.reached));
      }
      return {};
    });
  }

  Result<void> run_stage(Stage stage, RestorePart& part) {
    if (part.is_blocked()) return {};
    return retitled(without_exceptions([&] { return (this->*stage)(part); }),
                    headline_for(reason_.kind) + quote(part.name()))
        .map_error([this](Error error) { return with_fitting_offer(std::move(error)); });
  }

  // Only a rollback can leave part of its work undone.
  Error with_fitting_offer(Error error) const {
    if (!advises(error, Action::kSkipUnrestorable) || reason_.kind == kRollback) return error;
    Advice advice = advice_of(error);
    const auto offer =
        std::ranges::find(advice.steps, Action::kSkipUnrestorable, &NextStep::action);
    offer->text = "to restore everything else: agents rollback " + plan_.checkpoint_id +
                  " --skip-unrestorable";
    if (reason_.kind != kUndo) advice.steps.erase(offer, advice.steps.end());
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
    if (reason_.kind == kCommit || reason_.kind == kRevert || advises(error, Action::kSkipDamaged))
      return error;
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
    Checkpointable& resource = *part.resource->as<Checkpointable>();
    part.restore = TRY(part.merge ? resource.begin_merge(*part.merge, job(part))
                                  : resource.begin_restore(*part.target, job(part)));
    part.present = TRY(part.restore->capture());
    return {};
  }

  Result<void> check(RestorePart& part) {
    context_.begin("Checking " + part.name(), 0);
    TRY(part.restore->check());
    if (!part.is_blocked()) part.goal = TRY(part.restore->goal()).value_or(*part.target);
    return {};
  }

  Result<void> rehearse_part(RestorePart& part) {
    context_.begin("Trying it on " + part.name(), 0);
    TRY(part.restore->rehearse());
    release(part);
    return {};
  }

  Result<void> add_changes(const RestorePart& part, const Manifest& after, const DiffLimits& limits,
                           ChangeSet& all) {
    auto changes = compare(*part.resource, part.present, after, limits, job(part));
    if (!changes && changes.error().code == ErrorCode::kDamaged && part.scope->skip_damaged) {
      warnings_.push_back(unit_.describe(changes.error()));
    } else {
      all.resources.push_back(TRY(std::move(changes)));
      std::ranges::sort(all.resources, {}, &ResourceChanges::resource);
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
    if (is_merge()) return remove_emptied_by_merge(part);
    part.reached =
        TRY(restore_without_journal(*part.resource, *part.target, &part.reached, job(part)));
    return {};
  }

  // What is left of the merge conflicts with nothing but later work, which stays.
  Result<void> remove_emptied_by_merge(RestorePart& part) {
    Merge rest = *part.merge;
    rest.on_conflict = OnConflict::kSkip;
    rest.resumes = true;
    const auto restore = TRY(part.resource->as<Checkpointable>()->begin_merge(rest, job(part)));
    TRY(restore->capture());
    TRY(restore->check());
    part.goal = part.reached = TRY(restore->apply());
    return {};
  }

  // The restore has happened, so nothing that goes wrong here may look like its failure.
  RollbackResult result(const Journal& journal, const std::optional<DiffLimits>& limits) {
    RollbackResult result{.checkpoint_id = plan_.checkpoint_id,
                          .replaced_checkpoint_id = journal.replaced_id(),
                          .changes = {.from = journal.replaced_id()},
                          .step_id = journal.step_id(),
                          .reverted = reason_.reverted,
                          .conflicts = conflicts()};
    for (const RestorePart& part : parts_) {
      const auto added =
          limits ? add_changes(part, is_merge() ? part.goal : part.reached, *limits, result.changes)
                 : Result<void>();
      if (!added) warnings_.push_back(unit_.describe(added.error()));
    }
    result.warnings = warnings_;
    for (const RestorePart& part : parts_) {
      const bool changed = (is_merge() ? part.goal : part.reached).state != part.present.state;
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
                                   const RestoreReason& reason,
                                   const std::optional<DiffLimits>& limits,
                                   const Context& context) {
  store::Store& store = *TRY(unit.store(context));
  return RestoreRun(unit, store, plan, reason, context).run(store, limits);
}

Result<RollbackResult> rehearse_restore(UnitOfWork& unit, const RestorePlan& plan,
                                        const RestoreReason& reason,
                                        const std::optional<DiffLimits>& limits,
                                        store::ScratchStore& scratch, const Context& context) {
  TRY(TRY(unit.store(context))->inspect(0, context));
  scratch.distrust_stored_copies();
  return RestoreRun(unit, scratch, plan, reason, context).rehearse(limits);
}

Result<RollbackResult> carry_out(UnitOfWork& unit, const RestorePlan& plan,
                                 const RestoreReason& reason, const RollbackOptions& options,
                                 const Context& context) {
  if (!options.dry_run) {
    return run_restore(unit, plan, reason,
                       options.report_changes ? std::optional(options.limits) : std::nullopt,
                       context);
  }
  store::ScratchStore scratch(unit.home().scratch(), TRY(unit.store(context)));
  return rehearse_restore(unit, plan, reason, options.limits, scratch, context);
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
