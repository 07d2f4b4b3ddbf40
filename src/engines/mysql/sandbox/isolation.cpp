#include "engines/mysql/sandbox/isolation.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "engines/mysql/checkpoint/capture.hpp"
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

  Isolated run() {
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

 private:
  // Writes act on the newest rows, and reads on a snapshot. So all snapshots are taken after the
  // script and before its commit, while nobody else can change its rows.
  Isolated between_snapshots(bool keeps_snapshot) {
    const auto earlier = TRY(open_observer(link_.address()));
    const auto later = TRY(open_observer(link_.address()));
    // With this on, the first write would take the snapshot.
    if (link_.product().mariadb) std::ignore = link_.run("SET innodb_snapshot_isolation = 0");
    TRY(connection_.begin());
    auto seen = trial_.run(connection_).and_then([&] {
      return read_own(*earlier, *later, keeps_snapshot);
    });
    if (!seen) return unchanged(seen.error());
    TRY(retitled(link_.run("COMMIT"), "the commit failed"));
    const StopRelay later_relay(*later, job_.context);
    const StopRelay earlier_relay(*earlier, job_.context);
    State before = TRY(reread(*later, latest_));
    const bool was_quiet = has_rows_of(before, latest_);
    if (!was_quiet) before = TRY(read_the_rest(*later, before));
    State after = before;
    for (rows::Table& table : after.tables) {
      const rows::Table* own = seen->table(table.name);
      if (own == nullptr) continue;
      table = was_quiet ? *own
                        : TRY(with_own_rows(TRY(read_table(*earlier, table.name, before, job_)),
                                            *own, table, job_));
    }
    return transition(was_quiet ? latest_ : before, after, {});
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
      before = TRY(reread(link_, latest_));
      return {};
    }));
    if (has_rows_of(before, latest_)) return finish(before, editor);
    const auto observer = TRY(open_observer(link_.address()));
    TRY(take_snapshot(*observer));
    return finish(TRY(read_the_rest(*observer, before)), editor);
  }

  Isolated finish(const State& before, Editor& editor) {
    const Result<void> ran = trial_.run(connection_);
    link_.interrupt(false);
    auto after = pin_and_relax(link_).and_then([&] { return reread(link_, before); });
    // A new index can need a further lock to be read.
    std::ignore = editor.unlock();
    return transition(before, after ? *after : TRY(reread(catalog_, before)), ran);
  }

  Isolated while_quiet() {
    const StopRelay relay(catalog_, job_.context);
    const State before = TRY(reread(catalog_, latest_));
    if (!has_rows_of(before, latest_)) return std::nullopt;
    const Result<void> ran = trial_.run(connection_);
    std::ignore = link_.run("UNLOCK TABLES");
    return transition(before, TRY(reread(catalog_, before)), ran);
  }

  // The present definitions. The rows and counters of what the script can reach are the reader's,
  // and all others are as they are `known`.
  Result<State> reread(Link& reader, const State& known) {
    return reread(reader, known, reach_.names);
  }

  Result<State> reread(Link& reader, const State& known, const std::set<std::string>& names) {
    State state{.inventory = TRY(read_inventory(catalog_)), .caveats = known.caveats};
    for (Definition& object : state.inventory.objects) {
      if (!has_own_rows(object)) continue;
      const bool is_reached = names.contains(object.name);
      Link& link = is_reached ? reader : catalog_;
      const Definition* old = known.inventory.find(object.type, object.name);
      // To complete it opens the table, which another session may have locked.
      const bool is_spared = !is_reached && (reach_.names.contains(object.name) ||
                                             (old != nullptr && old->text == object.text));
      if (!is_spared) TRY(complete_definition(link, object));
      const bool is_known =
          !is_reached && old != nullptr && (is_spared || old->text == object.text);
      if (is_known) object = *old;
      if (!object.is_table()) continue;
      const rows::Table* rows = is_known ? known.table(object.name) : nullptr;
      state.tables.push_back(rows != nullptr ? *rows
                                             : TRY(read_table(link, object.name, known, job_)));
    }
    std::ranges::sort(state.tables, {}, &rows::Table::name);
    return state;
  }

  // Others have written since the latest state, which so does not go with the reached tables.
  Result<State> read_the_rest(Link& reader, const State& known) {
    std::set<std::string> rest;
    for (const Definition& object : known.inventory.objects) {
      if (has_own_rows(object) && !reach_.names.contains(object.name)) rest.insert(object.name);
    }
    return reread(reader, known, rest);
  }

  static bool has_rows_of(const State& one, const State& other) {
    return std::ranges::equal(one.tables, other.tables, [](const auto& a, const auto& b) {
      return a.name == b.name && a.columns == b.columns && a.sum() == b.sum();
    });
  }

  Isolated unchanged(const Error& error) {
    link_.interrupt(false);
    std::ignore = link_.run("ROLLBACK");
    return Transition{*trial_.previous, *trial_.previous, error};
  }

  Isolated transition(const State& before, const State& after, const Result<void>& ran) {
    const auto save = [&](const State& state) {
      return save_state(as_in_original(state, link_.address()), job_.store);
    };
    Transition states{.before = &before == &latest_ ? *trial_.previous : TRY(save(before))};
    states.after = TRY(save(after));
    if (!ran) states.failure = ran.error();
    return states;
  }

  Link& link_;
  sql::Connection& connection_;
  Link& catalog_;
  ScriptReach reach_;
  State latest_;
  const Trial& trial_;
  Job job_;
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
