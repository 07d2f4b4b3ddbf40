#include "engines/postgres/restore/staging.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "base/errors.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/restore/plan_options.hpp"
#include "engines/postgres/restore/whole_database.hpp"
#include "engines/postgres/sandbox/stale_views.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/schema/names.hpp"
#include "store/reachability.hpp"

namespace agents::engines::postgres {
namespace {

bool have_same_columns(const rows::Table& one, const rows::Table& other) {
  const auto shape = [](const rows::Column& column) { return std::tie(column.name, column.type); };
  return std::ranges::equal(one.columns, other.columns, {}, shape, shape);
}

bool may_be_avoidable(const Result<Staged>& staged, const Lessons& lessons) {
  return !staged && is_refusal(staged.error()) && !lessons.is_hopeless;
}

}  // namespace

// Without keeping anybody waiting, it finds which locks the plan needs, and reads what would take
// longest under them: the definitions, and the tables that have to be read in full.
Result<void> Staging::look_ahead() {
  TRY(begin_reading(link_, writable_settings(link_)));
  Capture now = TRY(capture_definitions(link_, {&target_}, job_));
  reveal_stale_views(target_, now.point);
  ahead_ = {.objects = to_objects(now.entries), .note = now.point.encode()};
  KnownRows known;
  known.add(target_, now.point);
  for (const LiveTable& table : now.live) {
    if (!known.has(table)) ahead_.tables.push_back(TRY(known.read(link_, table, job_)));
  }
  if (merger_) {
    TRY(merger_->foresee_locks(now, locks_));
    start_ = std::exchange(target_, {});
  } else {
    TRY(choose_entries(now));
    now.entries = wanted_.without_spared(std::move(now.entries));
    locks_.expect(TRY(foresee_plan(link_, now, target_, wanted_, rebuild_scope_)).locked);
  }
  return link_.run("ROLLBACK");
}

Result<void> Staging::choose_entries(const Capture& present) {
  wanted_ = TRY(WantedEntries::of(target_, present.entries, present.point));
  if (job_.scope.skip_unrestorable)
    omitted_ = TRY(spare_unrestorable(link_, present.entries, wanted_));
  return {};
}

Result<void> Staging::run() {
  TRY(check_server_version(link_));
  TRY(look_ahead());
  for (;;) {
    TRY(locks_.begin(writable_settings(link_)));
    // Measured against the target, whatever is about to be replaced gets stored afresh.
    auto captured = capture_database(link_, {merger_ ? &start_ : &target_, &ahead_}, job_);
    if (captured) present_ = std::move(*captured);
    const Result<bool> done = captured ? stage_present() : Failure(captured.error());
    if (done && *done) return {};
    if (!done && !locks_.may_start_over(done.error())) {
      outcome_ = Failure(with_lock_holders(link_, done.error()));
      return captured ? Result<void>() : outcome_;
    }
    if (!done) locks_.unconfine();
    link_.clean_up("ROLLBACK");
  }
}

Stage Staging::stage_with(LockBudget& budget, Lessons& lessons) {
  return {link_,  target_, wanted_, known_,       locks_,
          budget, lessons, job_,    fills_clone_, merger_ ? &merger_->traits() : nullptr};
}

// False if it has to start over with more locks.
Result<bool> Staging::stage_present() {
  Lessons lessons;
  if (!merger_) return stage(lessons).map([] { return true; });
  target_ = TRY(merger_->merge_into(present_));
  root_ = merger_->goal().root;
  if (merger_->is_blocked()) return true;
  if (!TRY(merger_->check_locks(target_, locks_))) return false;
  const Result<void> staged = stage(lessons);
  if (staged || TRY(merger_->block_on(staged.error(), lessons, target_))) return true;
  if (!locks_.is_confined() || !is_refusal(staged.error()) || lessons.is_hopeless) {
    return Failure(staged.error());
  }
  locks_.unconfine();  // A rebuild may help.
  return false;
}

Result<void> Staging::stage(Lessons& lessons) {
  if (target_.condition != Condition::kPresent) return {};
  TRY(choose_entries(present_));
  closed_.merge(keep_within(present_.point.reach, target_));
  known_ = {};
  known_.add(target_, present_.point);
  TRY(link_.run("SAVEPOINT captured"));
  LockBudget budget(link_, LockBudget::WhenSpent::kFail);
  const Stage stage = stage_with(budget, lessons);
  auto staged = stage_gently(stage);
  if (!staged && budget.was_spent()) {
    TRY(link_.run("ROLLBACK TO captured"));
    needs_instalments_ = TRY(only_adds(stage, present_));
    if (needs_instalments_) return store::check_links({.nodes = {root_}}, job_);
  } else if (may_be_avoidable(staged, lessons) && rebuild_scope_ != RebuildScope::kEverything &&
             !locks_.is_confined() && !(merger_ && merger_->is_in_the_way(staged.error()))) {
    TRY(link_.run("ROLLBACK TO captured"));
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

// It tries again for as long as a failure shows what to do otherwise.
Result<Staged> Staging::stage_gently(const Stage& stage) {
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
    TRY(link_.run("ROLLBACK TO captured"));
  }
}

Result<void> Staging::add_warnings() {
  for (const std::string& line : omitted_) staged_.warn(line);
  if (!closed_.empty())
    staged_.warn("the schema " + some_of(closed_) + " is no longer covered, and stays as it is");
  std::set<std::string> reshaped;
  for (const rows::Table& table : present_.tables) {
    const rows::Table* wanted = target_.table(table.name);
    if (wanted != nullptr && !have_same_columns(table, *wanted)) reshaped.insert(table.name);
  }
  if (reshaped.empty() || !TRY(has_other_sessions(link_))) return {};
  staged_.warn("the columns of " + some_of(reshaped) +
               " change, which breaks the prepared statements that return them until the "
               "application reconnects");
  return {};
}

Result<void> Staging::run_instalments() {
  if (!needs_instalments_) return {};
  LockBudget budget(link_, LockBudget::WhenSpent::kCommit);
  Lessons lessons;
  auto staged = stage_restore(stage_with(budget, lessons), present_, rebuild_scope_);
  has_committed_ = budget.was_spent();
  staged_ = TRY(std::move(staged));
  // Others may have changed the database between two instalments.
  staged_.reached.point.catalogs.clear();
  return {};
}

}  // namespace agents::engines::postgres
