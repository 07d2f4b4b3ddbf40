#include "engines/mysql/sandbox/isolation.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "engines/mysql/checkpoint/capture.hpp"
#include "engines/mysql/checkpoint/rereading.hpp"
#include "engines/mysql/restore/editor.hpp"
#include "engines/mysql/sandbox/own_rows.hpp"
#include "engines/mysql/sandbox/repointing.hpp"
#include "engines/mysql/sandbox/script_reach.hpp"
#include "engines/mysql/sql/driver.hpp"

namespace agents::engines::mysql {
namespace {

using Isolated = Result<std::optional<Transition>>;

Result<void> take_snapshot(Link& link) {
  return link.run("START TRANSACTION WITH CONSISTENT SNAPSHOT");
}

Result<std::unique_ptr<Link>> open_observer(const Address& address) {
  auto link = TRY(open_pinned(address));
  TRY(link->run("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"));
  return link;
}

// The table that a delete is going to drop. Nothing is done yet.
Result<std::string> table_to_drop(const Address& address, bool confined, const Trial& trial) {
  std::string name;
  const auto connection =
      TRY(writer_on(TRY(Link::open(address)), confined, [&](std::string_view table) {
        name = table;
        return Result<void>(fail(ErrorCode::kCancelled, "not yet"));
      }));
  std::ignore = trial.run(*connection);
  return name;
}

class Isolator {
 public:
  Isolator(Link& link, sql::Connection& connection, Link& catalog, ScriptReach reach, State latest,
           const Trial& trial, const Job& job)
      : link_(link),
        connection_(connection),
        catalog_(catalog),
        reach_(std::move(reach)),
        latest_(std::move(latest)),
        trial_(trial),
        job_(job) {}

  // Until the script has run, a failure only means that it is run in the usual way.
  Isolated run() {
    Isolated outcome = take_the_best_way();
    if (outcome) return outcome;
    if (!ran_) return std::nullopt;
    if (!*ran_) return Failure(ran_->error());
    return retitled(std::move(outcome), "the change was made, but its result cannot be read");
  }

 private:
  Isolated take_the_best_way() {
    if (reach_.is_transactional) {
      const std::string level = TRY(link_.records("SHOW VARIABLES WHERE variable_name IN "
                                                  "('tx_isolation', 'transaction_isolation')"))
                                    .at(0)
                                    .at(1);
      if (level == "REPEATABLE-READ" || level == "READ-COMMITTED")
        return between_snapshots(level == "REPEATABLE-READ");
    }
    if (!reach_.runs_under_lock) return while_quiet();
    Editor editor(link_);
    const auto locked = editor.lock_gently(reach_.tables);
    TRY(link_.run("SET autocommit = 1"));
    if (locked) return under_lock(editor);
    return is_refusal(locked.error()) ? while_quiet() : std::nullopt;
  }

  // Writes act on the newest rows, and reads on a snapshot. So all snapshots are taken after the
  // script and before its commit, while nobody else can change its rows.
  Isolated between_snapshots(bool keeps_snapshot) {
    const auto earlier = TRY(open_observer(link_.address()));
    const auto later = TRY(open_observer(link_.address()));
    // With this on, the first write would take the snapshot.
    if (link_.product().mariadb) std::ignore = link_.run("SET innodb_snapshot_isolation = 0");
    TRY(connection_.begin());
    const auto seen = trial_.run(connection_).and_then([&]() -> Result<State> {
      State own = TRY(read_own(*earlier, *later, keeps_snapshot));
      if (job_.approve != nullptr) TRY(get_approval(*earlier, own));
      return own;
    });
    if (!seen) {
      link_.interrupt(false);
      std::ignore = link_.run("ROLLBACK");
      return Transition{*trial_.previous, *trial_.previous, seen.error()};
    }
    TRY(ran_.emplace(retitled(link_.run("COMMIT"), "the commit failed")));
    State before = TRY(reread(*later, catalog_, reach_.names, latest_, afterwards_));
    const bool was_quiet = have_same_rows(before, latest_);
    State after = before;
    for (rows::Table& table : after.tables) {
      const rows::Table* own = seen->table(table.name);
      if (own == nullptr) continue;
      table = was_quiet
                  ? *own
                  : TRY(with_own_rows(TRY(read_table(*earlier, table.name, before, afterwards_)),
                                      *own, table, afterwards_));
    }
    if (was_quiet) return transition(latest_, after);
    TRY(reread_the_rest(*later, reach_.names, before, after, afterwards_));
    return transition(before, after);
  }

  // The script's tables, as its own snapshot has them without it and with it.
  Result<void> get_approval(Link& earlier, const State& own) {
    State before = latest_;
    State after = latest_;
    for (std::size_t i = 0; i < latest_.tables.size(); ++i) {
      const std::string& name = latest_.tables[i].name;
      const rows::Table* changed = own.table(name);
      if (changed == nullptr) continue;
      before.tables[i] = TRY(read_table(earlier, name, latest_, job_));
      after.tables[i] = *changed;
    }
    const Manifest without = TRY(save(before));
    return (*job_.approve)(without, TRY(save(after)));
  }

  Result<Manifest> save(const State& state) {
    return save_state(as_in_original(state, link_.address()), job_.store);
  }

  Result<State> read_own(Link& earlier, Link& later, bool keeps_snapshot) {
    const StopRelay relay(link_, job_.context);
    std::erase_if(reach_.tables, [](const Definition& table) {
      return storage_of(table) != Storage::kTransactional;
    });
    TRY(pin_and_relax(link_));
    TRY(take_snapshot(earlier));
    if (!reach_.tables.empty())
      TRY(link_.run("SELECT 1 FROM " + quote_name(reach_.tables[0].name) + " LIMIT 1"));
    if (keeps_snapshot) TRY(take_snapshot(later));
    State seen;
    for (const Definition& table : reach_.tables)
      seen.tables.push_back(TRY(read_table(link_, table.name, latest_, job_)));
    std::ranges::sort(seen.tables, {}, &rows::Table::name);
    if (!keeps_snapshot) TRY(take_snapshot(later));
    return seen;
  }

  Isolated under_lock(Editor& editor) {
    State before;
    TRY(while_pinned(link_, [&]() -> Result<void> {
      const StopRelay relay(link_, job_.context);
      before = TRY(reread(link_, catalog_, reach_.names, latest_, job_));
      return {};
    }));
    // If others have written these tables since the latest state, its other tables are too old.
    std::unique_ptr<Link> observer;
    if (!have_same_rows(before, latest_)) {
      observer = TRY(open_observer(link_.address()));
      TRY(take_snapshot(*observer));
    }
    run_script();
    auto after = pin_and_relax(link_).and_then(
        [&] { return reread(link_, catalog_, reach_.names, before, afterwards_); });
    std::ignore = editor.unlock();
    // A new index can need a further lock to be read.
    if (!after) after = TRY(reread(catalog_, catalog_, reach_.names, before, afterwards_));
    if (observer) TRY(reread_the_rest(*observer, reach_.names, before, *after, afterwards_));
    return transition(before, *after);
  }

  // Nothing keeps others out of the script's tables, but what they write elsewhere stays apart.
  Isolated while_quiet() {
    std::optional<StopRelay> relay(std::in_place, catalog_, job_.context);
    const State before = TRY(reread(catalog_, catalog_, reach_.names, latest_, job_));
    relay.reset();
    TRY(job_.context.check());
    if (!have_same_rows(before, latest_)) return std::nullopt;
    run_script();
    std::ignore = link_.run("UNLOCK TABLES");
    const State after = TRY(reread(catalog_, catalog_, reach_.names, before, afterwards_));
    return transition(before, after, reach_.tables.empty());
  }

  void run_script() {
    ran_ = trial_.run(connection_);
    link_.interrupt(false);
  }

  Isolated transition(const State& before, const State& after, bool exact = true) {
    Transition states{.before = &before == &latest_ ? *trial_.previous : TRY(save(before)),
                      .exact = exact};
    states.after = TRY(save(after));
    if (ran_ && !*ran_) states.failure = ran_->error();
    return states;
  }

  Link& link_;
  sql::Connection& connection_;
  Link& catalog_;
  ScriptReach reach_;
  State latest_;
  const Trial& trial_;
  Job job_;
  Context unstoppable_;
  Job afterwards_{job_.store, job_.scope, unstoppable_};  // A revert must know what is left.
  std::optional<Result<void>> ran_;
};

}  // namespace

Isolated isolate(const Address& address, bool confined, const Trial& trial, const Job& job) {
  if (trial.previous == nullptr || trial.previous->format != kFormat) return std::nullopt;
  auto opened = TRY(Link::open(address));
  Link& link = *opened;
  State latest = TRY(load_state(*trial.previous, job.store));
  if (!link.has_database() || !latest.inventory.exists) return std::nullopt;
  const auto connection = TRY(writer_on(std::move(opened), confined));
  const auto catalog = TRY(open_pinned(address));
  const std::string drop =
      trial.script ? "" : "DROP TABLE " + quote_name(TRY(table_to_drop(address, confined, trial)));
  auto reach = ScriptReach::of(trial.script.value_or(drop), *catalog, *connection);
  if (!reach || !reach->is_known) return std::nullopt;
  return Isolator(link, *connection, *catalog, std::move(*reach),
                  as_in_clone(std::move(latest), address, link.product()), trial, job)
      .run();
}

}  // namespace agents::engines::mysql
