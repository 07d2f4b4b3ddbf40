#include "engines/postgres/restore/restore.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "engines/clone_names.hpp"
#include "engines/postgres/merge/merge.hpp"
#include "engines/postgres/restore/analysis.hpp"
#include "engines/postgres/restore/staging.hpp"
#include "engines/postgres/restore/whole_database.hpp"
#include "engines/postgres/sandbox/stale_views.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "store/reachability.hpp"

namespace agents::engines::postgres {
namespace {

constexpr std::size_t kTrialIdDigits = 16;

// capture() does all the work in the open transaction, so that it can start over, and check()
// reports how that went. So whatever can fail does so before any resource of the set is changed.
// apply() commits.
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

  // The goal is then the merge into what capture() finds.
  void aim_at(Merge& merge) { merge_ = &merge; }

  Result<Manifest> capture() override {
    if (!link_) return capture_absence();
    TRY(stage(false, merge_));
    if (merge_ != nullptr) {
      goal_ = staging_->merged();
      target_.condition = goal_.condition;
    }
    return without_stale_views(address_, staging_->present()).save(job_.store);
  }

  Result<std::optional<Manifest>> goal() const override {
    return merge_ != nullptr ? std::optional(goal_) : std::nullopt;
  }

  Result<void> check() override {
    if (staging_) TRY(staging_->outcome());
    if (merge_ != nullptr && merge_->conflicts.blocking) return {};
    const bool wanted = target_.condition == Condition::kPresent;
    if (wanted == (link_ != nullptr)) return {};
    neighbour_ = TRY(open_neighbour(address_, job_.context));
    if (wanted) {
      TRY(check_may_create(*neighbour_));
      return store::check_links({.nodes = {goal_.root}}, job_);
    }
    if (!staging_->present().holds_uncovered_data) return check_may_drop(*link_);
    return fail(ErrorCode::kConflict, "the database would be dropped",
                "it holds data that no checkpoint covers", "drop it by hand if that may go");
  }

  // Whether a database that is gone can be filled again shows only in another, which is then
  // dropped. A pooler may not know its name.
  Result<void> rehearse() override {
    if (link_ || target_.condition != Condition::kPresent || neighbour_->is_pooled()) return {};
    const std::string trial = clone_prefix(address_.database()) + random_hex(kTrialIdDigits);
    address_.parameters["dbname"] = trial;
    auto filled = recreate();
    link_.reset();
    if (std::exchange(written_, false)) TRY(drop_database(*neighbour_, trial));
    return filled;
  }

  Result<Manifest> apply() override {
    if (merge_ != nullptr && merge_->conflicts.blocking) {
      return fail(ErrorCode::kInternal, "a merge with conflicts cannot be applied");
    }
    if (target_.condition != Condition::kPresent) {
      if (link_) TRY(drop());
      return goal_;
    }
    if (!link_) TRY(recreate());
    const auto finished = staging_->run_instalments();
    written_ = written_ || staging_->has_committed();
    TRY(finished);
    const Staged& staged = staging_->staged();
    TRY(job_.context.check());
    link_->ignore_stop_token();
    // In one message, so that the server does both even if this process dies.
    const auto committed = link_->run(staged.last_statements + "COMMIT");
    // Without an answer, the commit may have happened.
    written_ = written_ || committed || committed.error().code == ErrorCode::kIo;
    if (!committed) link_->clean_up("ROLLBACK;" + staged.reversal);
    TRY(committed);
    analyze_new_rows(*link_, staging_->present(), staged);
    TRY(note_stale_views(address_, staged.reached, staging_->target()));
    return without_stale_views(address_, staged.reached).save(job_.store);
  }

  bool has_written() const override { return written_; }
  std::vector<std::string> warnings() const override {
    return staging_ ? staging_->staged().warnings : std::vector<std::string>();
  }

 private:
  Result<Manifest> capture_absence() {
    Manifest absent = TRY(rows::save_snapshot({}, kFormat, job_.store));
    if (merge_ == nullptr) return absent;
    merge_->start_over();
    goal_ = TRY(merge_states(absent, *merge_, nullptr, job_));
    target_ = TRY(rows::load_snapshot(goal_, kFormat, job_.store));
    return absent;
  }

  Result<void> stage(bool fills_clone, Merge* merge) {
    staging_.emplace(*link_, std::exchange(target_, {target_.condition}), goal_.root,
                     rebuild_scope_, fills_clone, job_);
    if (merge != nullptr) staging_->aim_at(*merge);
    return staging_->run();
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
    TRY(stage(!address_.clone_of.empty(), nullptr));
    if (std::ranges::count(staging_->present().entries, "TABLE", &Entry::type) == 0)
      return staging_->outcome();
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
  Merge* merge_ = nullptr;
  std::optional<Staging> staging_;  // It takes all of `target_` but its condition.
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

// The present is measured against the oldest state, so all that is to be replaced is read afresh.
Result<std::unique_ptr<Restore>> begin_merge(Address address, Merge& merge, const Job& job) {
  const Manifest& oldest = merge.patches.back().theirs;
  rows::Snapshot snapshot = TRY(rows::load_snapshot(oldest, kFormat, job.store));
  auto link = TRY(open_if_present(address, job.context));
  auto restore = std::make_unique<PostgresRestore>(std::move(address), std::move(link), oldest,
                                                   std::move(snapshot), RebuildScope::kLeast, job);
  restore->aim_at(merge);
  return restore;
}

}  // namespace agents::engines::postgres
