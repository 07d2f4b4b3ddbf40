#include "workspace/restore/restore.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <list>

#include "base/os/paths.hpp"
#include "base/refusal.hpp"
#include "base/text.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/checkpoints/diff.hpp"
#include "workspace/checkpoints/news.hpp"
#include "workspace/restore/conflicts.hpp"
#include "workspace/restore/failures.hpp"
#include "workspace/restore/part.hpp"

namespace agents::workspace {
namespace {

class RestoreRun {
 public:
  RestoreRun(UnitOfWork& unit, ChunkStore& store, const RestorePlan& plan,
             const RestoreReason& reason, const Context& context)
      : unit_(unit), plan_(plan), reason_(reason), context_(context) {
    for (std::size_t i = 0; i < plan.resources.size(); ++i) {
      parts_.push_back(
          {plan.resources[i], plan.targets[i].manifest, plan.scopes[i], store, context});
      if (is_merge()) parts_.back().merge = plan.merges[i];
    }
  }

  // `durable` is the store that it was given.
  Result<RollbackResult> run(store::Store& durable, const std::optional<DiffLimits>& limits) {
    TRY(secure(durable).map_error(untouched));
    const auto is_idle = [](const RestorePart& part) {
      return part.goal.state == part.present.state;
    };
    if (reason_.kind == kCommit && !reason_.resumes && std::ranges::all_of(parts_, is_idle)) {
      return RollbackResult{.conflicts = conflicts()};
    }
    Journal journal(unit_, reason_);
    TRY(begin(journal).map_error(untouched));
    const auto applied = for_each_part(&RestorePart::prepare)
                             .and_then([&] { return check_conflicts(); })
                             .and_then([&] { return for_each_part(&RestorePart::apply); })
                             .and_then([&] { return remove_emptied_folders(); })
                             .and_then([&] { return durable.commit(); })
                             .and_then([&] { return finish(journal); });
    if (applied) return result(journal, limits);
    if (std::ranges::any_of(parts_, &RestorePart::has_written)) {
      return Failure(unfinished(applied.error(), plan_, reason_, journal));
    }
    return journal.cancel() ? Failure(untouched(applied.error())) : Failure(applied.error());
  }

  Result<RollbackResult> rehearse(const std::optional<DiffLimits>& limits) {
    TRY(examine_parts()
            .and_then([&] { return for_each_part(&RestorePart::rehearse); })
            .and_then([&] { return check_conflicts(); })
            .map_error(untouched));
    RollbackResult result = report();
    if (!is_merge()) result.preview.to = plan_.checkpoint_id;
    for (const RestorePart& part : parts_) {
      auto added = limits ? add_changes(part, part.goal, *limits, result.preview) : Result<void>();
      if (!added && added.error().code == ErrorCode::kDamaged && part.scope.skip_damaged) {
        result.warnings.push_back(unit_.describe(added.error()));
      } else {
        TRY(std::move(added));
      }
      if (part.resource.location.remote) {
        result.warnings.push_back(quote(part.name()) + " is on another machine");
      }
    }
    return result;
  }

 private:
  using Stage = std::function<Result<void>(RestorePart&)>;

  bool is_merge() const { return !plan_.merges.empty(); }
  bool is_blocked() const { return std::ranges::any_of(parts_, &RestorePart::is_blocked); }

  Result<void> secure(store::Store& durable) {
    // What is about to be overwritten must not depend on a stored copy that has gone bad.
    TRY(durable.inspect(0, context_));
    durable.distrust_stored_copies();
    TRY(examine_parts());
    TRY(durable.commit());
    safety_.stored_bytes = durable.bytes_added();
    return {};
  }

  Result<void> examine_parts() {
    for (RestorePart& part : parts_)
      part.latest = TRY(unit_.catalog().baseline(part.resource.record.id));
    TRY(for_each_undamaged_part(&RestorePart::capture));
    if (is_merge() && !is_blocked()) TRY(check_selection_is_found());
    TRY(for_each_undamaged_part(&RestorePart::check));
    if (is_blocked()) {
      std::ignore = for_each_part(&RestorePart::rehearse);  // It may find more conflicts.
      return check_conflicts();
    }
    for (const RestorePart& part : parts_) {
      safety_.members.push_back(member_of(part.resource, part.scope, part.present));
      std::ranges::move(TRY(new_gaps_in(unit_, safety_.members.back())),
                        std::back_inserter(warnings_));
    }
    return {};
  }

  Result<void> check_selection_is_found() const {
    std::set<std::string> found;
    for (const RestorePart& part : parts_) {
      if (part.merge) found.insert(part.merge->found.begin(), part.merge->found.end());
    }
    return check_found(plan_.merges[0].selection, found);
  }

  // It lets go of the locks, as it may take a while to find the steps that are in the way.
  Result<void> check_conflicts() {
    if (!is_blocked()) return {};
    for (RestorePart& part : parts_) part.restore.reset();
    return refusal_for(conflicts(), reason_.kind);
  }

  Conflicts conflicts() {
    Conflicts all;
    for (const RestorePart& part : parts_) {
      if (!part.merge || part.merge->conflicts.empty()) continue;
      Conflicts found = part.merge->conflicts;
      name_later_steps(unit_, part.resource, part.present, reason_, part.job(), found.listed);
      all.count += found.count;
      all.blocking = all.blocking || found.blocking;
      std::ranges::move(found.listed, std::back_inserter(all.listed));
    }
    all.listed.resize(std::min(all.listed.size(), Conflicts::kMaxListed));
    return all;
  }

  Result<void> begin(Journal& journal) {
    if (!plan_.interrupted_goal.empty()) return journal.begin(safety_, plan_.interrupted_goal, {});
    if ((!is_merge() && !plan_.is_transfer) || reason_.resumes)
      return journal.begin(safety_, plan_.checkpoint_id, {});
    catalog::Checkpoint goals;
    for (const RestorePart& part : parts_) {
      goals.members.push_back(member_of(part.resource, part.scope, part.goal));
    }
    return journal.begin(safety_, {}, std::move(goals));
  }

  // What others have written since an interruption is no part of the step.
  Result<void> finish(Journal& journal) {
    std::vector<Manifest> outcomes;
    for (const RestorePart& part : parts_) {
      const bool has_more = reason_.resumes && part.reached.state != part.target.state;
      outcomes.push_back(has_more ? part.target : part.outcome());
    }
    return unit_.catalog().transaction([&]() -> Result<void> {
      TRY(journal.finish(
          outcomes, is_merge() || std::ranges::all_of(parts_, &RestorePart::keeps_writers_out)));
      for (const RestorePart& part : parts_) {
        TRY(unit_.catalog().set_baseline(part.resource.record.id, part.reached));
      }
      return {};
    });
  }

  Result<void> run_stage(const Stage& stage, RestorePart& part) const {
    if (part.is_blocked()) return {};
    return without_exceptions([&] { return stage(part); }).map_error([&](Error error) {
      return failure_in(part.name(), std::move(error), plan_, reason_);
    });
  }

  Result<void> for_each_part(const Stage& stage) {
    for (RestorePart& part : parts_) TRY(run_stage(stage, part));
    return {};
  }

  // On request, a part whose stored copy is damaged drops out, as long as another remains.
  Result<void> for_each_undamaged_part(const Stage& stage) {
    for (auto part = parts_.begin(); part != parts_.end();) {
      auto done = run_stage(stage, *part);
      if (done) {
        ++part;
        continue;
      }
      if (done.error().code != ErrorCode::kDamaged || !part->store.any_lost()) return done;
      if (!part->scope.skip_damaged) return Failure(with_way_round(done.error(), plan_, reason_));
      if (parts_.size() == 1) return done;
      warnings_.push_back(fmt::format("skipped '{}': {}", part->name(), done.error().cause));
      part = parts_.erase(part);
    }
    return {};
  }

  Result<void> remove_emptied_folders() {
    return for_each_part([this](RestorePart& part) -> Result<void> {
      const fs::path& root = part.resource.location.path;
      for (const RestorePart& inner : parts_) {
        const fs::path& path = inner.resource.location.path;
        if (root.empty() || &inner == &part || inner.reached.condition != Condition::kAbsent)
          continue;
        if (is_within(path, root)) TRY(part.remove_folder_of(path));
      }
      return {};
    });
  }

  static Result<void> add_changes(const RestorePart& part, const Manifest& after,
                                  const DiffLimits& limits, ChangeSet& all) {
    all.resources.push_back(TRY(compare(part.resource, part.present, after, limits, part.job())));
    std::ranges::sort(all.resources, {}, &ResourceChanges::resource);
    return {};
  }

  RollbackResult report() {
    RollbackResult result{.checkpoint_id = plan_.checkpoint_id,
                          .warnings = warnings_,
                          .reverted = reason_.reverted,
                          .conflicts = conflicts()};
    for (const RestorePart& part : parts_) {
      std::ranges::copy(part.warnings, std::back_inserter(result.warnings));
    }
    return result;
  }

  // The restore has happened, so nothing that goes wrong here may look like its failure.
  RollbackResult result(const Journal& journal, const std::optional<DiffLimits>& limits) {
    RollbackResult result = report();
    result.replaced_checkpoint_id = result.changes.from = journal.replaced_id();
    result.step_id = journal.step_id();
    for (const RestorePart& part : parts_) {
      const bool changed = part.outcome().state != part.present.state;
      (changed ? result.restored : result.unchanged).push_back(part.name());
      const auto added =
          limits ? add_changes(part, part.outcome(), *limits, result.changes) : Result<void>();
      if (!added) result.warnings.push_back(unit_.describe(added.error()));
      // Its path led through a link that the restore of a folder around it has removed.
      const auto now = part.resource.handler->location();
      if (now && now->text != part.resource.location.text) {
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
  const RestorePlan& plan_;
  const RestoreReason& reason_;
  const Context& context_;
  catalog::Checkpoint safety_{
      .automatic = true,
      .message = fmt::format(
          "before the {} {}", reason_.kind,
          reason_.source.empty() ? "to " + plan_.checkpoint_id : "of " + reason_.source)};
  std::list<RestorePart> parts_;
  std::vector<std::string> warnings_ = plan_.warnings;
};

}  // namespace

Result<RollbackResult> run_restore(UnitOfWork& unit, const RestorePlan& plan,
                                   const RestoreReason& reason,
                                   const std::optional<DiffLimits>& limits,
                                   const Context& context) {
  TRY(unit.home().require_writable());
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
  return rehearse_restore(unit, plan, reason, options.limits,
                          plan.scratch ? *plan.scratch : scratch, context);
}

}  // namespace agents::workspace
