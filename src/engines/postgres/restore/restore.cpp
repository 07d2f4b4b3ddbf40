#include "engines/postgres/restore/restore.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "engines/postgres/restore/stage.hpp"
#include "engines/postgres/restore/whole_database.hpp"
#include "engines/postgres/sandbox/stale_views.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "store/reachability.hpp"

namespace agents::engines::postgres {
namespace {

bool may_be_avoidable(const Result<Staged>& staged) {
  return !staged && (staged.error().code == ErrorCode::kEngine ||
                     staged.error().code == ErrorCode::kPermissionDenied);
}

// check() does all the work in the open transaction, so whatever can fail does so before any
// resource of the set is changed. apply() commits. Only a restore that adds more objects than one
// transaction can lock is left to apply(), and done in instalments.
class PostgresRestore final : public Restore {
 public:
  PostgresRestore(Address address, std::unique_ptr<Link> link, Manifest goal, rows::Snapshot target,
                  RebuildScope rebuild_scope, const Job& job)
      : address_(std::move(address)),
        link_(std::move(link)),
        goal_(std::move(goal)),
        target_(std::move(target)),
        rebuild_scope_(rebuild_scope),
        job_(job) {}

  Result<Manifest> capture() override {
    if (!link_) return rows::save_snapshot({}, kFormat, job_.store);
    // Measured against the target, whatever is about to be replaced gets stored afresh.
    present_ = TRY(capture_database(*link_, Lock::kWrite, target_, job_));
    reveal_stale_views(target_, present_.point);
    wanted_ = TRY(WantedEntries::of(target_, present_.entries, present_.point));
    return without_stale_views(address_, present_).save(job_.store);
  }

  Result<void> check() override {
    const bool wanted = target_.condition == Condition::kPresent;
    if (wanted == (link_ != nullptr)) return wanted ? stage() : Result<void>();
    neighbour_ = TRY(open_neighbour(address_, job_.context));
    if (wanted) {
      TRY(check_may_create(*neighbour_));
      return store::check_links({.nodes = {goal_.root}}, job_);
    }
    if (!present_.holds_uncovered_data) return check_may_drop(*link_);
    return fail(ErrorCode::kConflict, "the database would be dropped",
                "it holds data that no checkpoint covers", "drop it by hand if that may go");
  }

  Result<Manifest> apply() override {
    if (target_.condition != Condition::kPresent) {
      if (link_) TRY(drop());
      return goal_;
    }
    if (!link_) TRY(recreate());
    if (needs_instalments_) TRY(stage_in_instalments());
    TRY(job_.context.check());
    link_->ignore_stop_token();
    const auto committed = link_->run("COMMIT");
    // Without an answer, the commit may have happened.
    written_ = written_ || committed || committed.error().code == ErrorCode::kIo;
    TRY(committed);
    TRY(note_stale_views(address_, staged_.reached, target_));
    return without_stale_views(address_, std::move(staged_.reached)).save(job_.store);
  }

  bool has_written() const override { return written_; }
  std::vector<std::string> warnings() const override { return staged_.warnings; }

 private:
  Result<void> stage() {
    TRY(link_->run("SAVEPOINT captured"));
    LockBudget budget(*link_, LockBudget::WhenSpent::kFail);
    const Stage stage{*link_, target_, wanted_, budget, job_};
    auto staged = stage_restore(stage, present_, rebuild_scope_);
    if (!staged && budget.was_spent()) {
      TRY(link_->run("ROLLBACK TO captured"));
      needs_instalments_ = TRY(only_adds(stage, present_));
      if (needs_instalments_) return store::check_links({.nodes = {goal_.root}}, job_);
    } else if (may_be_avoidable(staged) && rebuild_scope_ == RebuildScope::kChanged) {
      TRY(link_->run("ROLLBACK TO captured"));
      auto rebuilt = stage_restore(stage, present_, RebuildScope::kEverything);
      if (rebuilt) {
        const Error& why = staged.error();
        rebuilt->warnings.push_back(fmt::format("rebuilt every table, since otherwise: {}{}{}",
                                                why.message, why.cause.empty() ? "" : ": ",
                                                why.cause));
      }
      if (rebuilt || (!may_be_avoidable(rebuilt) && !budget.was_spent()))
        staged = std::move(rebuilt);
    }
    if (!staged) return Failure(with_lock_holders(*link_, staged.error()));
    staged_ = std::move(*staged);
    return {};
  }

  Result<void> stage_in_instalments() {
    LockBudget budget(*link_, LockBudget::WhenSpent::kCommit);
    auto staged = stage_restore({*link_, target_, wanted_, budget, job_}, present_, rebuild_scope_);
    written_ = written_ || budget.was_spent();
    staged_ = TRY(std::move(staged));
    // Others may have changed the database between two instalments.
    staged_.reached.point.catalogs.clear();
    return {};
  }

  Result<void> recreate() {
    const Entries entries = TRY(to_entries(target_.objects));
    neighbour_->ignore_stop_token();
    TRY(create_database(*neighbour_, address_.database(), entries));
    written_ = true;
    auto link = Link::open(address_, job_.context.stop_token());
    // A pooler that has just found the database missing takes a while to look again.
    if (!link && link.error().code == ErrorCode::kTimeout && neighbour_->is_pooled()) {
      link = Link::open(address_, job_.context.stop_token());
    }
    link_ = TRY(std::move(link));
    present_ = TRY(capture_database(*link_, Lock::kWrite, {}, job_));
    wanted_ = TRY(WantedEntries::of(target_, present_.entries, present_.point));
    if (present_.tables.empty()) return stage();
    return fail(ErrorCode::kBusy, "another program has begun to fill the new database");
  }

  Result<void> drop() {
    TRY(check_may_drop(*link_));
    link_.reset();
    neighbour_->ignore_stop_token();
    const auto dropped = drop_database(*neighbour_, address_.database());
    written_ = dropped || dropped.error().code == ErrorCode::kIo;
    return dropped;
  }

  Address address_;
  std::unique_ptr<Link> link_;  // Null while the database does not exist.
  std::unique_ptr<Link> neighbour_;
  Manifest goal_;
  rows::Snapshot target_;
  RebuildScope rebuild_scope_;
  Job job_;
  Capture present_;
  WantedEntries wanted_;
  Staged staged_;
  bool needs_instalments_ = false;
  bool written_ = false;
};

}  // namespace

Result<std::unique_ptr<Restore>> begin_restore(Address address, const Manifest& target,
                                               RebuildScope rebuild_scope, const Job& job) {
  rows::Snapshot snapshot = TRY(rows::load_snapshot(target, kFormat, job.store));
  auto link = TRY(open_if_present(address, job.context));
  return std::make_unique<PostgresRestore>(std::move(address), std::move(link), target,
                                           std::move(snapshot), rebuild_scope, job);
}

}  // namespace agents::engines::postgres
