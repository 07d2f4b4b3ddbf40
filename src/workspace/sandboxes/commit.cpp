// Applying a sandbox's changes to its original.

#include <fmt/core.h>

#include <algorithm>

#include "agents/cloneable.hpp"
#include "base/advice.hpp"
#include "base/os/paths.hpp"
#include "base/text.hpp"
#include "store/scratch_store.hpp"
#include "tree/escaping_links.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/checkpoints/diff.hpp"
#include "workspace/restore/restore.hpp"
#include "workspace/sandboxes/clone.hpp"
#include "workspace/sandboxes/sandbox.hpp"
#include "workspace/steps/undoable.hpp"

namespace agents {
namespace workspace {
namespace {

Result<BoundResource> bind_original(UnitOfWork& unit, const ResourceRecord& sandbox) {
  const ResourceRecord* record = resource_with_id(unit, sandbox.original_id);
  if (record == nullptr) {
    return fail(ErrorCode::kNotFound, "its original " + quote(sandbox.sandbox_of) + " was removed",
                {},
                on_command_line("to copy the data out, see: agents resource show " + sandbox.name));
  }
  BoundResource original = TRY(unit.bind(*record));
  if (original.location.text == sandbox.original_location) return original;
  return fail(ErrorCode::kConflict,
              fmt::format("'{}' was at '{}' and now points to '{}'", record->name,
                          sandbox.original_location, original.location.text),
              {}, "point it there again, or make a new sandbox");
}

// Keeps what is at, below or around one of the paths.
void keep_only(const std::vector<std::string>& paths, ResourceChanges& changes) {
  const auto is_elsewhere = [&](const auto& change) {
    return std::ranges::none_of(paths, [&](const std::string& path) {
      return path.empty() || is_within(change.path, path) || is_within(path, change.path);
    });
  };
  std::erase_if(changes.files, is_elsewhere);
  std::erase_if(changes.repositories, is_elsewhere);
}

// The states that a commit works from. All but `goal` are captures.
struct States {
  Manifest sandbox;
  Manifest original;
  std::optional<Manifest> goal;  // Nothing if the two conflict.
};

class Commit {
 public:
  Commit(UnitOfWork& unit, BoundResource sandbox, BoundResource original, catalog::Member base,
         const CommitOptions& options, const Context& context)
      : unit_(unit),
        sandbox_(std::move(sandbox)),
        original_(std::move(original)),
        base_(std::move(base)),
        scope_(merged(base_.scope, scope_within(unit, original_))),
        options_(options),
        context_(context) {}

  Result<CommitResult> run() {
    TRY(check_agreed(original_, options_.allow_remote || options_.dry_run));
    if (!options_.dry_run) TRY(finish_interrupted());
    TRY(retitled(check_changeable(unit_, original_.record), "cannot change " + quote(name())));
    TRY(check_changeable(unit_, sandbox_.record));
    store::Store& store = *TRY(unit_.store(context_));
    if (options_.dry_run) return rehearse(store);
    TRY(read_back(store, {&base_, 1}, context_));  // The original may still have what is lost.
    const Job job{store, scope_, context_};
    const States states = TRY(examine(job));
    if (!states.goal) return conflict();
    TRY(store.commit());
    if (states.goal->state != states.original.state) TRY(apply(*states.goal, states.original));
    // The original has its changes now, so nothing from here on may look like a failed commit.
    if (const auto tidied = tidy_up(states.sandbox, store); !tidied) {
      warn("the sandbox is kept: " + unit_.describe(tidied.error()));
    }
    return std::move(result_);
  }

 private:
  const std::string& name() const { return original_.record.name; }
  void warn(std::string line) { result_.warnings.push_back(std::move(line)); }

  Result<CommitResult> rehearse(store::Store& store) {
    store::ScratchStore scratch(unit_.home().scratch(), &store);
    const States states = TRY(examine({scratch, scope_, context_}));
    if (states.goal && states.goal->state != states.original.state) {
      const RestorePlan plan =
          TRY(plan_for({.members = {member_of(original_, scope_, *states.goal)}}));
      result_.warnings =
          TRY(rehearse_restore(unit_, plan, reason(states.original), {}, scratch, context_))
              .warnings;
    }
    return std::move(result_);
  }

  Result<States> examine(const Job& job) {
    States states{.sandbox = TRY(capture_state(unit_, sandbox_, job))};
    states.original = TRY(capture_state(unit_, original_, job));
    if (states.sandbox.condition != Condition::kPresent) {
      return fail(ErrorCode::kConflict,
                  fmt::format("the sandbox's data is {}", to_string(states.sandbox.condition)), {},
                  next_step(Action::kRollback, "to start over, run", sandbox_.record.sandbox_base));
    }
    result_.changes = TRY(compare(original_, base_.manifest, states.sandbox, options_.limits, job));
    const auto merge = TRY(TRY(original_.require<Cloneable>("commits"))
                               ->merge(base_.manifest, states.original, states.sandbox, job));
    if (merge && merge->conflicts.empty()) states.goal = merge->state;
    if (!merge) states.goal = TRY(choose_whole(states, job));
    if (states.goal) return states;

    result_.conflicts =
        TRY(compare(original_, base_.manifest, states.original, options_.limits, job));
    if (merge) keep_only(conflicting_paths_ = merge->conflicts, result_.conflicts);
    return states;
  }

  Result<std::optional<Manifest>> choose_whole(const States& states, const Job& job) {
    if (TRY(is_same_state(original_, base_.manifest, states.sandbox, job))) return states.original;
    if (TRY(is_same_state(original_, base_.manifest, states.original, job))) return states.sandbox;
    const bool has_it_all = TRY(is_same_state(original_, states.sandbox, states.original, job));
    return has_it_all ? std::optional(states.original) : std::nullopt;
  }

  Failure conflict() const {
    std::string what = quote(name());
    if (!conflicting_paths_.empty() && !conflicting_paths_[0].empty()) {
      const std::size_t more = conflicting_paths_.size() - 1;
      what = fmt::format("{}{} in {}", quote(conflicting_paths_[0]),
                         more == 0 ? "" : " and " + count_of(more, "more path"), what);
    }
    return fail(ErrorCode::kConflict, what + " changed since the sandbox was made", {},
                "take that change back, or redo the work in a new sandbox");
  }

  Result<RestorePlan> plan_for(const catalog::Checkpoint& target) {
    return plan_restore(unit_, target, {.allow_remote = true, .exact_git = true});
  }

  RestoreReason reason(std::optional<Manifest> expected) const {
    return {.kind = std::string(kCommit),
            .command = "agents sandbox commit " + sandbox_.record.name,
            .source = sandbox_.record.name,
            .expected = std::move(expected)};
  }

  Result<void> restore(const catalog::Checkpoint& target, std::optional<Manifest> expected) {
    const RestorePlan plan = TRY(plan_for(target));
    RollbackResult restored = TRY(run_restore(unit_, plan, reason(std::move(expected)), context_));
    result_.replaced_checkpoint_id = std::move(restored.replaced_checkpoint_id);
    std::ranges::move(restored.warnings, std::back_inserter(result_.warnings));
    return {};
  }

  // An unfinished commit into the original, unless it is another sandbox's to finish.
  Result<std::optional<catalog::Step>> interrupted() const {
    for (catalog::Step& step : TRY(unit_.catalog().unfinished_restores())) {
      if (step.kind != kCommit || step.resource_id != original_.record.id) continue;
      const std::vector<ResourceRecord> all = TRY(unit_.catalog().resources());
      const auto owner = std::ranges::find(all, step.target, &ResourceRecord::commit_target);
      if (owner == all.end() || owner->id == sandbox_.record.id) return step;
    }
    return std::nullopt;
  }

  // Afterwards the commit goes on as usual, and finds its changes made.
  Result<void> finish_interrupted() {
    const std::optional<catalog::Step> step = TRY(interrupted());
    if (!step) return {};
    TRY(unit_.store(context_));
    return restore(TRY(find_checkpoint(unit_, step->target)), std::nullopt);
  }

  Result<void> apply(const Manifest& goal, const Manifest& present) {
    const catalog::Catalog& catalog = unit_.catalog();
    catalog::Checkpoint target{.automatic = true,
                               .message = "with the changes of " + sandbox_.record.name,
                               .members = {member_of(original_, scope_, goal)}};
    TRY(catalog.transaction([&]() -> Result<void> {
      TRY(catalog.add_checkpoint(target));
      sandbox_.record.commit_target = target.id;
      TRY(catalog.save_resource(sandbox_.record));
      return catalog.set_baseline(original_.record.id, present);
    }));
    auto restored = restore(target, present);
    if (!restored && !TRY(interrupted())) TRY(catalog.remove_checkpoint(target.id));
    return restored;
  }

  // Fails if the sandbox holds something that the original has not got, or is still needed.
  Result<void> check_dispensable(const Manifest& committed, const Job& job) {
    if (!TRY(is_same_state(sandbox_, committed, TRY(capture_state(unit_, sandbox_, job)), job))) {
      return fail(ErrorCode::kConflict, "it was changed during the commit");
    }
    if (sandbox_.location.path.empty() && !scope_.excludes.empty()) {
      return fail(ErrorCode::kConflict, "what it has of the excluded data was not committed");
    }
    for (const ResourceRecord& other : unit_.resources()) {
      if (other.original_id != sandbox_.record.id) continue;
      return fail(ErrorCode::kConflict, quote(other.name) + " was made from it");
    }
    if (const auto links = tree::links_into(sandbox_.location.path); !links.empty()) {
      return fail(ErrorCode::kConflict, links.front());
    }
    // Asked for a listing, a handler might first start a container or a server.
    const auto folder = File::open(sandbox_.location.path, O_RDONLY | O_DIRECTORY);
    for (const std::string& child :
         TRY(folder ? folder->list() : sandbox_.handler->list_children("", job.context))) {
      auto covered = sandbox_.as<Checkpointable>()->check_covered(child, scope_);
      if (!covered) covered.error().cause = "that was not committed";
      TRY(std::move(covered));
    }
    return sandbox_.as<Cloneable>()->check_dispensable(job.context);
  }

  Result<void> tidy_up(const Manifest& committed, store::Store& store) {
    if (committed.state != base_.manifest.state) {
      TRY(set_base(unit_, sandbox_, scope_, committed, "committed to " + name()));
    }
    if (options_.keep) return {};
    store::ScratchStore scratch(unit_.home().scratch(), &store);
    TRY(check_dispensable(committed, {scratch, scope_, context_}));
    TRY(remove_sandbox(unit_, sandbox_.record, IfStuck::kKeep, context_));
    result_.discarded = true;
    return {};
  }

  UnitOfWork& unit_;
  BoundResource sandbox_;
  BoundResource original_;
  catalog::Member base_;
  Scope scope_;
  const CommitOptions& options_;
  const Context& context_;
  CommitResult result_{.original = original_.record.name};
  std::vector<std::string> conflicting_paths_;
};

Result<CommitResult> commit(UnitOfWork& unit, const ResourceRecord& sandbox,
                            const CommitOptions& options, const Context& context) {
  BoundResource original = TRY(bind_original(unit, sandbox));
  BoundResource clone = TRY(unit.bind(sandbox));
  catalog::Member base = TRY(base_of(unit, sandbox)).members.front();
  return Commit(unit, std::move(clone), std::move(original), std::move(base), options, context)
      .run();
}

}  // namespace
}  // namespace workspace

Result<CommitResult> Workspace::commit_sandbox(std::string_view name, const CommitOptions& options,
                                               const Context& context) const {
  return with_unit_of_work(*environment_, [&](workspace::UnitOfWork& unit) -> Result<CommitResult> {
    const workspace::ResourceRecord& sandbox = *TRY(lock_sandbox(unit, name, context));
    return retitled(workspace::commit(unit, sandbox, options, context),
                    "cannot commit " + quote(sandbox.name));
  });
}

}  // namespace agents
