#include "engines/postgres/restore/restore.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "engines/clone_names.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/restore/analysis.hpp"
#include "engines/postgres/restore/stage.hpp"
#include "engines/postgres/restore/whole_database.hpp"
#include "engines/postgres/sandbox/stale_views.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/schema/names.hpp"
#include "store/reachability.hpp"

namespace agents::engines::postgres {
namespace {

constexpr std::size_t kTrialIdDigits = 16;

bool have_same_columns(const rows::Table& one, const rows::Table& other) {
  const auto shape = [](const rows::Column& column) { return std::tie(column.name, column.type); };
  return std::ranges::equal(one.columns, other.columns, {}, shape, shape);
}

// capture() does all the work in the open transaction, so that it can start over where it meets
// another's lock, and check() reports how that went. So whatever can fail does so before any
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
    TRY(lock_and_stage());
    return without_stale_views(address_, present_).save(job_.store);
  }

  Result<void> check() override {
    const bool wanted = target_.condition == Condition::kPresent;
    if (wanted == (link_ != nullptr)) return outcome_;
    neighbour_ = TRY(open_neighbour(address_, job_.context));
    if (wanted) {
      TRY(check_may_create(*neighbour_));
      return store::check_links({.nodes = {goal_.root}}, job_);
    }
    if (!present_.holds_uncovered_data) return check_may_drop(*link_);
    return fail(ErrorCode::kConflict, "the database would be dropped",
                "it holds data that no checkpoint covers", "drop it by hand if that may go");
  }

  // Whether a database that is gone can be filled again shows only in another, which is then
  // dropped. A pooler may not know its name.
  Result<void> rehearse() override {
    if (link_ || target_.condition != Condition::kPresent || neighbour_->is_pooled()) return {};
    const std::string trial = clone_prefix(address_.database()) + random_hex(kTrialIdDigits);
    address_.parameters["dbname"] = trial;
    const auto filled = recreate();
    link_.reset();
    if (std::exchange(written_, false)) TRY(drop_database(*neighbour_, trial));
    return filled;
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
    // In one message, so that the server does both even if this process dies.
    const auto committed = link_->run(staged_.last_statements + "COMMIT");
    // Without an answer, the commit may have happened.
    written_ = written_ || committed || committed.error().code == ErrorCode::kIo;
    if (!committed) link_->clean_up("ROLLBACK;" + staged_.reversal);
    TRY(committed);
    analyze_new_rows(*link_, present_, staged_);
    TRY(note_stale_views(address_, staged_.reached, target_));
    return without_stale_views(address_, std::move(staged_.reached)).save(job_.store);
  }

  bool has_written() const override { return written_; }
  std::vector<std::string> warnings() const override { return staged_.warnings; }

 private:
  // Without keeping anybody waiting, it finds which locks the plan needs, and reads what would take
  // longest under them: the definitions, and the tables that have to be read in full.
  Result<void> look_ahead() {
    TRY(begin_reading(*link_, writable_settings(*link_)));
    Capture now = TRY(capture_definitions(*link_, {&target_}, job_));
    reveal_stale_views(target_, now.point);
    ahead_ = {.objects = to_objects(now.entries), .note = now.point.encode()};
    KnownRows known;
    known.add(target_, now.point);
    for (const LiveTable& table : now.live) {
      if (!known.has(table)) ahead_.tables.push_back(TRY(known.read(*link_, table, job_)));
    }
    TRY(choose_entries(now));
    now.entries = wanted_.without_spared(std::move(now.entries));
    locks_->expect(TRY(foresee_plan(*link_, now, target_, wanted_, rebuild_scope_)).locked);
    return link_->run("ROLLBACK");
  }

  Result<void> choose_entries(const Capture& present) {
    wanted_ = TRY(WantedEntries::of(target_, present.entries, present.point));
    if (job_.scope.skip_unrestorable)
      omitted_ = TRY(spare_unrestorable(*link_, present.entries, wanted_));
    return {};
  }

  Result<void> lock_and_stage() {
    TRY(check_server_version(*link_));
    locks_.emplace(*link_, job_.context);
    TRY(look_ahead());
    for (;;) {
      TRY(locks_->begin());
      // Measured against the target, whatever is about to be replaced gets stored afresh.
      auto captured = capture_database(*link_, {&target_, &ahead_}, job_);
      if (captured) present_ = std::move(*captured);
      outcome_ = captured ? stage() : Failure(captured.error());
      if (outcome_) return {};
      if (!locks_->may_start_over(outcome_.error())) {
        outcome_ = Failure(with_lock_holders(*link_, outcome_.error()));
        return captured ? Result<void>() : outcome_;
      }
      link_->clean_up("ROLLBACK");
    }
  }

  Stage stage_with(LockBudget& budget, Lessons& lessons) {
    return {*link_, target_, wanted_, known_, *locks_, budget, lessons, job_, fills_clone_};
  }

  Result<void> stage() {
    if (target_.condition != Condition::kPresent) return {};
    TRY(choose_entries(present_));
    closed_.merge(keep_within(present_.point.reach, target_));
    known_ = {};
    known_.add(target_, present_.point);
    TRY(link_->run("SAVEPOINT captured"));
    LockBudget budget(*link_, LockBudget::WhenSpent::kFail);
    Lessons lessons;
    const Stage stage = stage_with(budget, lessons);
    auto staged = stage_gently(stage);
    if (!staged && budget.was_spent()) {
      TRY(link_->run("ROLLBACK TO captured"));
      needs_instalments_ = TRY(only_adds(stage, present_));
      if (needs_instalments_) return store::check_links({.nodes = {goal_.root}}, job_);
    } else if (may_be_avoidable(staged, lessons) && rebuild_scope_ != RebuildScope::kEverything) {
      TRY(link_->run("ROLLBACK TO captured"));
      auto rebuilt = stage_restore(stage, present_, RebuildScope::kEverything);
      if (rebuilt) {
        const Error& why = staged.error();
        rebuilt->warn(fmt::format("every table is rebuilt, since otherwise: {}{}{}", why.message,
                                  why.cause.empty() ? "" : ": ", why.cause));
      }
      if (rebuilt || (!is_refusal(rebuilt.error()) && !budget.was_spent()))
        staged = std::move(rebuilt);
    }
    staged_ = TRY(std::move(staged));
    return add_warnings();
  }

  static bool may_be_avoidable(const Result<Staged>& staged, const Lessons& lessons) {
    return !staged && is_refusal(staged.error()) && !lessons.is_hopeless;
  }

  // It tries again for as long as a failure shows what to do otherwise.
  Result<Staged> stage_gently(const Stage& stage) {
    Lessons& lessons = stage.lessons;
    for (RebuildScope scope = rebuild_scope_;;) {
      const std::size_t known = lessons.size();
      lessons.is_hopeless = false;
      auto staged = stage_restore(stage, present_, scope);
      if (staged || !is_refusal(staged.error())) return staged;
      if (lessons.size() == known) {
        if (lessons.is_hopeless || !lessons.has_altered || scope != RebuildScope::kLeast)
          return staged;
        scope = RebuildScope::kChanged;
      }
      TRY(link_->run("ROLLBACK TO captured"));
    }
  }

  Result<void> add_warnings() {
    for (const std::string& line : omitted_) staged_.warn(line);
    if (!closed_.empty())
      staged_.warn("the schema " + some_of(closed_) + " is no longer covered, and stays as it is");
    std::set<std::string> reshaped;
    for (const rows::Table& table : present_.tables) {
      const rows::Table* wanted = target_.table(table.name);
      if (wanted != nullptr && !have_same_columns(table, *wanted)) reshaped.insert(table.name);
    }
    if (reshaped.empty() || !TRY(has_other_sessions(*link_))) return {};
    staged_.warn("the columns of " + some_of(reshaped) +
                 " change, which breaks the prepared statements that return them until the "
                 "application reconnects");
    return {};
  }

  Result<void> stage_in_instalments() {
    LockBudget budget(*link_, LockBudget::WhenSpent::kCommit);
    Lessons lessons;
    auto staged = stage_restore(stage_with(budget, lessons), present_, rebuild_scope_);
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
    fills_clone_ = !address_.clone_of.empty();
    TRY(lock_and_stage());
    if (std::ranges::count(present_.entries, "TABLE", &Entry::type) == 0) return outcome_;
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
  rows::Snapshot ahead_;  // What look_ahead() has read.
  KnownRows known_;
  std::optional<WriteLocks> locks_;
  std::vector<std::string> omitted_;  // What is not restored, as the user has allowed.
  std::set<std::string> closed_;      // The target's schemas that are out of reach now.
  Result<void> outcome_;              // Of staging.
  Staged staged_;
  bool fills_clone_ = false;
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
