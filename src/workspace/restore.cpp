#include "workspace/restore.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "workspace/capture.hpp"
#include "workspace/diff.hpp"

namespace agents::workspace {
namespace {

class RestoreRun {
 public:
  RestoreRun(Session& session, store::Store& store, const RestorePlan& plan,
             const RestoreReason& reason, const Context& context)
      : session_(session), store_(store), plan_(plan), reason_(reason), context_(context) {}

  Result<RollbackResult> run() {
    // What is about to be overwritten must not depend on a stored copy that has gone bad.
    store_.distrust_stored_copies();
    for (const Bound& resource : plan_.resources) {
      latest_.push_back(TRY(session_.catalog().baseline(resource.record.id)));
    }
    TRY(for_each_member(&RestoreRun::capture).map_error(untouched));
    TRY(for_each_member(&RestoreRun::check).map_error(untouched));
    TRY(store_.commit().map_error(untouched));
    safety_.stored_bytes = store_.bytes_added();
    Journal journal(session_.catalog(), reason_);
    TRY(journal.begin(safety_, plan_.checkpoint_id).map_error(untouched));

    const auto applied =
        for_each_member(&RestoreRun::apply)
            .and_then([&] { return for_each_member(&RestoreRun::remove_emptied_folders); })
            .and_then([&] { return store_.commit(); })
            .and_then([&] { return journal.finish(reached_); });
    if (applied) return result(journal);
    if (!written_) {
      return journal.cancel() ? Failure(untouched(applied.error())) : Failure(applied.error());
    }
    Error error = applied.error();
    error.hint += fmt::format(
        "{}the {} is unfinished: finish it with `{}`, or go back with `agents rollback {}`",
        error.hint.empty() ? "" : "; ", reason_.kind, reason_.command, journal.replaced_id());
    return Failure(std::move(error));
  }

 private:
  static Error untouched(Error error) {
    error.cause += error.cause.empty() ? "nothing was changed" : "; nothing was changed";
    return error;
  }

  [[nodiscard]] Job job(std::size_t i) const {
    const std::optional<Manifest>& latest = latest_[i];
    return {store_, plan_.scopes[i], context_, latest ? &*latest : nullptr};
  }
  [[nodiscard]] const std::string& name(std::size_t i) const {
    return plan_.resources[i].record.name;
  }

  Result<void> for_each_member(Result<void> (RestoreRun::*step)(std::size_t)) {
    const char* headline = "cannot roll back ";
    if (reason_.kind == kUndo) headline = "cannot undo in ";
    if (reason_.kind == kCommit) headline = "cannot commit to ";
    for (std::size_t i = 0; i < plan_.resources.size(); ++i) {
      TRY(retitled(without_exceptions([&] { return (this->*step)(i); }),
                   headline + quote(name(i))));
    }
    return {};
  }

  Result<void> capture(std::size_t i) {
    TRY(context_.check());
    const Manifest& target = plan_.targets[i].manifest;
    context_.begin("Saving " + name(i), target.size);
    restores_.push_back(
        TRY(plan_.resources[i].as<Checkpointable>()->begin_restore(target, job(i))));
    safety_.members.push_back(
        member_of(plan_.resources[i], plan_.scopes[i], TRY(restores_[i]->capture())));
    return {};
  }

  Result<void> check(std::size_t i) {
    context_.begin("Checking " + name(i), 0);
    for (const catalog::Step& step : reason_.undoes) {
      if (step.resource_id != plan_.resources[i].record.id) continue;
      TRY(check_unchanged_since(step, plan_.resources[i], safety_.members[i].manifest, job(i)));
    }
    if (reason_.expected && !TRY(is_same_state(plan_.resources[i], *reason_.expected,
                                               safety_.members[i].manifest, job(i)))) {
      return fail(ErrorCode::kConflict, "it has just been changed", {},
                  "stop the program that writes it, and try again");
    }
    return restores_[i]->check();
  }

  Result<void> apply(std::size_t i) {
    context_.begin("Restoring " + name(i), 0);
    const bool earlier = std::exchange(written_, true);  // It stays so if apply() throws.
    const auto reached = restores_[i]->apply();
    written_ = earlier || restores_[i]->has_written();
    for (const std::string& line : restores_[i]->warnings())
      warnings_.push_back(name(i) + ": " + line);
    restores_[i].reset();
    reached_.push_back(TRY(reached));
    return {};
  }

  // A folder that held another member had to stay. If that member is gone now, so can it be.
  Result<void> remove_emptied_folders(std::size_t i) {
    const fs::path& root = plan_.resources[i].location.path;
    for (std::size_t inner = i + 1; inner < reached_.size() && !root.empty(); ++inner) {
      if (reached_[inner].condition == Condition::kAbsent &&
          is_within(plan_.resources[inner].location.path, root)) {
        reached_[i] = TRY(
            restore_directly(plan_.resources[i], plan_.targets[i].manifest, &reached_[i], job(i)));
        break;
      }
    }
    return {};
  }

  [[nodiscard]] RollbackResult result(const Journal& journal) const {
    RollbackResult result{.checkpoint_id = plan_.checkpoint_id,
                          .replaced_checkpoint_id = journal.replaced_id(),
                          .warnings = plan_.warnings};
    for (std::size_t i = 0; i < reached_.size(); ++i) {
      const bool changed = reached_[i].state != safety_.members[i].manifest.state;
      (changed ? result.restored : result.unchanged).push_back(name(i));
      // Its path led through a link that the restore of a folder around it has removed.
      const auto now = plan_.resources[i].handler->location();
      if (now && now->text != plan_.resources[i].location.text) {
        result.warnings.push_back(
            fmt::format("'{}' points to '{}' again; repeat the rollback to restore it there",
                        name(i), now->text));
      }
    }
    std::ranges::sort(result.restored);
    std::ranges::sort(result.unchanged);
    std::ranges::copy(warnings_, std::back_inserter(result.warnings));
    std::ranges::move(warnings_of(safety_), std::back_inserter(result.warnings));
    return result;
  }

  Session& session_;
  store::Store& store_;
  const RestorePlan& plan_;
  const RestoreReason& reason_;
  const Context& context_;
  catalog::Checkpoint safety_{
      .automatic = true,
      .message = fmt::format(
          "before the {} {}", reason_.kind,
          reason_.source.empty() ? "to " + plan_.checkpoint_id : "of " + reason_.source)};
  std::vector<std::optional<Manifest>> latest_;  // The restores refer to these.
  std::vector<std::unique_ptr<Restore>> restores_;
  std::vector<Manifest> reached_;
  std::vector<std::string> warnings_;
  bool written_ = false;
};

}  // namespace

Result<RollbackResult> run_restore(Session& session, const RestorePlan& plan,
                                   const RestoreReason& reason, const Context& context) {
  return RestoreRun(session, *TRY(session.store(context)), plan, reason, context).run();
}

Result<void> check_unchanged_since(const catalog::Step& step, const Bound& resource,
                                   const Manifest& present, const Job& job) {
  if (step.is_unfinished_restore()) return {};
  if (step.after && TRY(is_same_state(resource, *step.after, present, job))) return {};
  return fail(ErrorCode::kConflict,
              step.after ? "it has changed since that " + step.kind
                         : "the outcome of that " + step.kind + " was not recorded",
              {}, "to go back anyway, later changes included, run: agents rollback " + step.before);
}

Result<Manifest> restore_directly(const Bound& resource, const Manifest& target,
                                  const Manifest* expected, const Job& job) {
  const auto restore =
      TRY(TRY(resource.require<Checkpointable>("rollbacks"))->begin_restore(target, job));
  const Manifest present = TRY(restore->capture());
  if (expected != nullptr && expected->state != present.state) return *expected;
  TRY(restore->check());
  return restore->apply();
}

}  // namespace agents::workspace
