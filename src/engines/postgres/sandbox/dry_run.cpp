#include "engines/postgres/sandbox/dry_run.hpp"

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "engines/postgres/checkpoint/capture.hpp"
#include "engines/postgres/checkpoint/large_objects.hpp"
#include "engines/postgres/checkpoint/omissions.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/checkpoint/table_reader.hpp"
#include "engines/postgres/sandbox/sequence_reach.hpp"
#include "engines/postgres/sandbox/statistics.hpp"
#include "engines/postgres/schema/event_triggers.hpp"
#include "engines/postgres/schema/properties.hpp"
#include "engines/postgres/schema/schema.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "engines/postgres/sql/driver.hpp"
#include "engines/postgres/sql/script_analysis.hpp"
#include "rows/compare.hpp"
#include "sql/script_plan.hpp"

namespace agents::engines::postgres {
namespace {

// Whatever changes a table's rows keeps such a lock on it until the transaction ends.
constexpr const char* kWrittenTables = R"sql(
  SELECT relation FROM pg_locks
  WHERE pid = pg_backend_pid() AND mode NOT IN ('AccessShareLock', 'RowShareLock', 'ShareUpdateExclusiveLock'))sql";

// This changes when the transaction writes a large object, which leaves no lock. Where the server
// does not count writes, it always changes.
constexpr const char* kLargeObjectVersion = R"sql(
  SELECT concat_ws(' ', sum(pg_stat_get_xact_tuples_inserted(id) + pg_stat_get_xact_tuples_updated(id)
                            + pg_stat_get_xact_tuples_deleted(id)),
    (SELECT sum(hashtextextended(description, objoid::int8)) FROM pg_description
     WHERE classoid = 'pg_largeobject'::regclass),
    CASE WHEN NOT current_setting('track_counts')::bool THEN clock_timestamp() END)
  FROM unnest('{pg_largeobject,pg_largeobject_metadata}'::regclass[]) id)sql";

// The database before or after the change, without the tables that it left alone.
struct TrialSide {
  CapturePoint point;
  std::vector<LiveTable> tables;
  std::string large_object_version;
  std::set<std::string> unpopulated_views;  // The catalogs' version does not follow these.
  rows::Snapshot snapshot{.condition = Condition::kPresent};
};

// One snapshot serves both sides, so others' work does not show. The side after the change is read
// first: only then is it known which tables matter, and going back frees the change's locks early.
class DryRun {
 public:
  DryRun(Link& link, const Trial& trial, const Job& job) : link_(link), trial_(trial), job_(job) {
    if (trial.previous == nullptr) return;
    earlier_ = rows::load_snapshot(*trial.previous, kFormat, job.store).value_or(earlier_);
  }

  Result<std::optional<ResourceChanges>> run(sql::Connection& connection, std::string_view script) {
    TRY(begin_reading(link_));
    bool shields = false;
    bool leaves_a_trace = false;
    TRY(aside(link_, [&]() -> Result<void> {
      TRY(pin_settings(link_));
      shields = !TRY(fires_event_trigger(link_, "ALTER SEQUENCE"));
      leaves_a_trace =
          TRY(may_move_sequences(link_, script, shields ? Unshielded::kOthers : Unshielded::kAll));
      return {};
    }));
    if (leaves_a_trace) return std::nullopt;
    TRY(link_.run("SAVEPOINT unchanged"));
    if (const auto shielded = shields ? shield_sequences(link_) : Result<void>(); !shielded) {
      if (shielded.error().code == ErrorCode::kBusy) return std::nullopt;
      return Failure(shielded.error());
    }
    TRY(link_.run("SAVEPOINT pinned"));
    TRY(survey(before_));
    TRY(link_.run("ROLLBACK TO pinned"));

    if (const auto tried = trial_.run(connection); !tried) {
      const bool needs_commit = tried.error().code == ErrorCode::kEngine &&
                                connection.need_shown_by_failure() != sql::Need::kNothing;
      if (needs_commit) return std::nullopt;
      return Failure(tried.error());
    }
    TRY(retitled(link_.run("SET CONSTRAINTS ALL IMMEDIATE"), std::string(sql::kCommitFailed),
                 std::string(sql::kNothingApplied)));
    TRY(link_.run("RESET SESSION AUTHORIZATION; RESET ROLE"));
    TRY(survey(after_));
    TRY(leave_out_untouched_tables());
    TRY(read(after_));
    TRY(link_.run("ROLLBACK TO unchanged"));
    TRY(pin_settings(link_));
    TRY(read(before_));
    return compare();
  }

 private:
  Result<void> survey(TrialSide& side) {
    TRY(pin_settings(link_));
    side.point = TRY(CapturePoint::read(link_));
    side.tables = TRY(list_tables(link_, job_.scope, side.point.catalogs));
    for (const LiveTable& table : side.tables) {
      if (!table.populated) side.unpopulated_views.insert(table.oid);
    }
    side.large_object_version = TRY(link_.record(kLargeObjectVersion))[0];
    side.snapshot.counters = to_counters(TRY(read_sequences(link_, side.tables)));
    return {};
  }

  Result<void> leave_out_untouched_tables() {
    std::set<std::string> written;
    for (Record& row : TRY(link_.query(kWrittenTables))) written.insert(std::move(row[0]));
    std::set<std::pair<std::string, std::string>> shapes;
    for (const LiveTable& table : before_.tables) {
      if (!written.contains(table.oid)) shapes.emplace(table.stored.name, table.stored.note);
    }
    std::set<std::string> untouched;
    for (const LiveTable& table : after_.tables) {
      if (shapes.contains({table.stored.name, table.stored.note})) untouched.insert(table.oid);
    }
    for (TrialSide* side : {&before_, &after_}) {
      std::erase_if(side->tables, [&](const auto& table) { return untouched.contains(table.oid); });
    }
    return {};
  }

  bool ran_ddl() const {
    return before_.point.catalogs != after_.point.catalogs ||
           before_.unpopulated_views != after_.unpopulated_views;
  }

  Result<void> read(TrialSide& side) {
    for (std::string& line : TRY(uncovered_data(link_))) unseen_.insert(std::move(line));
    KnownRows known;
    known.add(earlier_, side.point);
    for (const LiveTable& table : side.tables) {
      side.snapshot.tables.push_back(TRY(known.read(link_, table, job_)));
    }
    if (before_.large_object_version != after_.large_object_version) {
      TRY(LargeObjects::read(link_, earlier_, job_)).add_to(side.snapshot);
    }
    if (!ran_ddl()) return {};
    std::vector<sql::SchemaObject> objects = TRY(read_schema(link_));
    std::ranges::move(TRY(read_properties(link_, Against::kItself)), std::back_inserter(objects));
    for (sql::SchemaObject& object : objects) side.snapshot.objects.push_back({std::move(object)});
    return {};
  }

  Result<ResourceChanges> compare() {
    TRY(link_.roll_back());
    const Manifest before = TRY(rows::save_snapshot(before_.snapshot, kFormat, job_.store));
    const Manifest after = TRY(rows::save_snapshot(after_.snapshot, kFormat, job_.store));
    ResourceChanges changes =
        TRY(rows::compare_snapshots(before, after, kFormat, trial_.limits, job_));
    changes.notes = after.not_covered;
    changes.notes.insert(changes.notes.end(), unseen_.begin(), unseen_.end());
    const auto is_counter = [](const ObjectChange& object) { return object.type == "sequence"; };
    if (ran_ddl() && std::ranges::all_of(changes.database.objects, is_counter)) {
      changes.notes.emplace_back(
          "definitions were written; if they differ, it is in a way that only a sandbox shows");
    }
    return changes;
  }

  Link& link_;
  const Trial& trial_;
  const Job& job_;
  rows::Snapshot earlier_;
  TrialSide before_;
  TrialSide after_;
  std::set<std::string> unseen_;  // Where a change would not show.
};

// Whether one transaction can hold the script, and its rollback leave no trace.
Result<bool> fits_in_transaction(Link& link, const std::string& script) {
  sql::Statements statements = TRY(sql::split_statements(script, link.dialect()));
  Routines routines;
  TRY(routines.load(link));
  const Foresight foresight = foresee(statements, routines, link.dialect());
  const auto fits = [](const sql::Statement& statement) {
    const sql::Placement placement = placement_of(statement.text);
    return statement.need == sql::Need::kNothing &&
           (placement == sql::Placement::kInside || placement == sql::Placement::kBefore);
  };
  if (foresight.hides_analyze || !std::ranges::all_of(statements, fits)) return false;
  return !foresight.builds_indexes || !TRY(fires_event_trigger(link, "ALTER TABLE"));
}

}  // namespace

Result<std::optional<ResourceChanges>> dry_run(Address address, const Trial& trial,
                                               const Job& job) {
  auto link = TRY(Link::open(std::move(address), job.context.stop_token()));
  const std::string script =
      TRY(sql::decode_script(trial.script.value_or("DROP"), link->dialect()));
  if (trial.script && !TRY(fits_in_transaction(*link, script))) return std::nullopt;
  DryRun dry_run(*link, trial, job);
  const auto connection = TRY(sandbox_on(std::move(link)));
  return dry_run.run(*connection, script);
}

}  // namespace agents::engines::postgres
