// Applying a sandbox's changes to its original.

#include <fmt/core.h>

#include <algorithm>

#include "agents/cloneable.hpp"
#include "base/advice.hpp"
#include "base/text.hpp"
#include "store/scratch_store.hpp"
#include "tree/entry.hpp"
#include "tree/escaping_links.hpp"
#include "workspace/checkpoints/capture.hpp"
#include "workspace/checkpoints/diff.hpp"
#include "workspace/checkpoints/narrowing.hpp"
#include "workspace/restore/resume.hpp"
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

class Commit {
 public:
  Commit(UnitOfWork& unit, BoundResource sandbox, BoundResource original,
         const catalog::Checkpoint& base, const CommitOptions& options, const Context& context)
      : unit_(unit),
        sandbox_(std::move(sandbox)),
        original_(std::move(original)),
        base_(base.members.front()),
        based_ms_(base.created_ms),
        scope_(merged(base_.scope, scope_within(unit, original_))),
        options_(options),
        context_(context) {}

  Result<CommitResult> run() {
    TRY(check_agreed(original_, options_.allow_remote || options_.dry_run));
    store::Store& store = *TRY(unit_.store(context_));
    if (!options_.dry_run) TRY(finish_interrupted());
    TRY(retitled(check_changeable(unit_, original_.record), "cannot change " + quote(name())));
    TRY(check_changeable(unit_, sandbox_.record));
    if (options_.dry_run) return rehearse(store);
    const Manifest state = TRY(examine({store, scope_, context_}));
    if (state.state != base_.manifest.state) TRY(apply(state, store));
    // The original has its changes now, so nothing from here on may look like a failed commit.
    if (const auto tidied = tidy_up(state, store); !tidied) {
      warn("the sandbox is kept: " + unit_.describe(tidied.error()));
    }
    return std::move(result_);
  }

 private:
  const std::string& name() const { return original_.record.name; }
  std::string command() const { return "agents sandbox commit " + sandbox_.record.name; }
  void warn(std::string line) { result_.warnings.push_back(std::move(line)); }

  Result<CommitResult> rehearse(store::Store& store) {
    store::ScratchStore scratch(unit_.home().scratch(), &store);
    const Manifest state = TRY(examine({scratch, scope_, context_}));
    auto tried = rehearse_restore(unit_, TRY(plan_for(state)), reason(), outcome_limits(), scratch,
                                  context_);
    if (!tried && tried.error().conflicts) {
      result_.conflicts = *tried.error().conflicts;
    } else {
      take_over(TRY(std::move(tried)));
    }
    return std::move(result_);
  }

  // The sandbox's present state.
  Result<Manifest> examine(const Job& job) {
    // The original may still have what the stored base has lost.
    if (!TRY(read_back(*TRY(unit_.store(context_)), {&base_, 1}, context_))) {
      TRY(capture_state(unit_, original_, job, true));
    }
    Manifest state = TRY(capture_state(unit_, sandbox_, job));
    if (state.condition != Condition::kPresent) {
      return fail(ErrorCode::kConflict,
                  fmt::format("the sandbox's data is {}", to_string(state.condition)), {},
                  next_step(Action::kRollback, "to start over, run", sandbox_.record.sandbox_base));
    }
    // It is no part of the state, and would be lost with the sandbox.
    for (const std::string& gap : state.not_covered) {
      if (!contains(gap, tree::kInUse)) continue;
      return fail(ErrorCode::kBusy, "part of the sandbox is " + gap, {},
                  "close it there, then try again");
    }
    result_.changes = TRY(compare(original_, base_.manifest, state, options_.limits, job));
    Narrowing(unit_, member_of(original_, scope_, state), {}).apply(result_.changes);
    return state;
  }

  Result<RestorePlan> plan_for(const Manifest& state) {
    RestorePlan plan = TRY(plan_restore(unit_, {.members = {member_of(original_, scope_, state)}},
                                        {.allow_remote = true, .exact_git = true}));
    add_merges(plan, {.on_conflict = options_.on_conflict}, [&](const catalog::Member& /*target*/) {
      return std::vector<Patch>{{base_.manifest, state}};
    });
    return plan;
  }

  RestoreReason reason() const {
    return {.kind = kCommit,
            .command = command(),
            .source = sandbox_.record.name,
            .since_ms = based_ms_};
  }

  // Only where conflicts are settled does the original change otherwise than the sandbox has.
  std::optional<DiffLimits> outcome_limits() const {
    if (options_.on_conflict == OnConflict::kStop) return std::nullopt;
    return options_.limits;
  }

  void take_over(RollbackResult restored) {
    ChangeSet& made = options_.dry_run ? restored.preview : restored.changes;
    if (!made.resources.empty()) result_.changes = std::move(made.resources.front());
    if (!restored.step_id.empty()) {
      result_.replaced_checkpoint_id = std::move(restored.replaced_checkpoint_id);
      result_.step_id = std::move(restored.step_id);
    }
    result_.conflicts = std::move(restored.conflicts);
    std::ranges::move(restored.warnings, std::back_inserter(result_.warnings));
  }

  // The sandbox's base moves on in the transaction that ends the commit, so that no change is ever
  // merged twice.
  Result<void> apply(const Manifest& state, store::Store& store) {
    RestoreReason merging = reason();
    merging.on_begin = [&] { return propose_base(state); };
    merging.on_finish = [this] { return adopt_base(); };
    auto restored = run_restore(unit_, TRY(plan_for(state)), merging, outcome_limits(), context_);
    if (!restored && TRY(interrupted_among(unit_, {&original_.record})).empty())
      TRY(withdraw_base());
    take_over(TRY(std::move(restored)));
    if (base_.manifest.state == state.state) return {};
    TRY(store.commit());  // The original had it all.
    return unit_.catalog().transaction(
        [&] { return propose_base(state).and_then(merging.on_finish); });
  }

  Result<void> propose_base(const Manifest& state) {
    catalog::Checkpoint base{.message = "committed to " + name(),
                             .members = {member_of(sandbox_, scope_, state)}};
    TRY(unit_.catalog().add_checkpoint(base));
    sandbox_.record.next_base = base.id;
    return unit_.catalog().save_resource(sandbox_.record);
  }

  Result<void> withdraw_base() {
    if (sandbox_.record.next_base.empty()) return {};
    TRY(unit_.catalog().remove_checkpoint(std::exchange(sandbox_.record.next_base, {})));
    return unit_.catalog().save_resource(sandbox_.record);
  }

  Result<void> adopt_base() {
    const auto base = find_checkpoint(unit_, sandbox_.record.next_base);
    if (!base) return {};  // It was forgotten meanwhile.
    base_ = base->members.front();
    sandbox_.record.sandbox_base = std::exchange(sandbox_.record.next_base, {});
    return unit_.catalog().save_resource(sandbox_.record);
  }

  // A commit into the original that was interrupted, unless it is another sandbox's to finish.
  Result<void> finish_interrupted() {
    const std::vector<catalog::Step> steps = TRY(interrupted_among(unit_, {&original_.record}));
    if (steps.empty() || steps[0].kind != kCommit) return withdraw_base();
    const bool is_ours = steps[0].finish_command == command();
    const auto is_owner = [&](const ResourceRecord& other) {
      return other.original_id == original_.record.id && !other.next_base.empty() &&
             steps[0].finish_command.ends_with(" " + other.name);
    };
    if (!is_ours && std::ranges::any_of(unit_.resources(), is_owner)) return {};
    const auto on_finish = [&] { return is_ours ? adopt_base() : withdraw_base(); };
    take_over(TRY(resume_merge(unit_, steps, {.allow_remote = true}, options_.on_conflict,
                               on_finish, context_)));
    return {};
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
  std::int64_t based_ms_;
  Scope scope_;
  const CommitOptions& options_;
  const Context& context_;
  CommitResult result_{.original = original_.record.name};
};

Result<CommitResult> commit(UnitOfWork& unit, const ResourceRecord& sandbox,
                            const CommitOptions& options, const Context& context) {
  BoundResource original = TRY(bind_original(unit, sandbox));
  BoundResource clone = TRY(unit.bind(sandbox));
  const catalog::Checkpoint base = TRY(base_of(unit, sandbox));
  return Commit(unit, std::move(clone), std::move(original), base, options, context).run();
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
