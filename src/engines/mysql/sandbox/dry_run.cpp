#include "engines/mysql/sandbox/dry_run.hpp"

#include "base/errors.hpp"
#include "engines/mysql/checkpoint/capture.hpp"
#include "engines/mysql/sandbox/counters.hpp"
#include "engines/mysql/sql/driver.hpp"
#include "engines/mysql/sql/footprint.hpp"
#include "rows/compare.hpp"
#include "sql/script.hpp"

namespace agents::engines::mysql {
namespace {

Result<Manifest> save_rows(Link& link, const std::set<std::string>& tables, const State& previous,
                           const Job& job) {
  const StopRelay relay(link, job.context);
  rows::Snapshot snapshot{.condition = Condition::kPresent};
  for (const std::string& name : tables) {
    snapshot.tables.push_back(TRY(read_table(link, name, previous, job)));
  }
  return rows::save_snapshot(snapshot, kFormat, job.store);
}

// One snapshot serves both sides, so others' work does not show. The change comes right after it is
// taken, because it acts on the latest rows and not on the snapshot's.
Result<std::optional<ResourceChanges>> run_in_transaction(sql::Connection& connection, Link& link,
                                                          const std::set<std::string>& tables,
                                                          CounterLoan& loan, const Trial& trial,
                                                          const Job& job) {
  const State previous = trial.previous == nullptr
                             ? State()
                             : load_state(*trial.previous, job.store).value_or(State());
  TRY(link.run("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ"));
  TRY(connection.begin());
  for (const std::string& name : tables) {
    TRY(link.run("SELECT 1 FROM " + quote_name(name) + " LIMIT 1"));
  }
  TRY(link.run("SAVEPOINT before_the_trial"));
  TRY(loan.note_start());
  const auto ran = trial.run(connection);
  const auto noted = loan.note_use();
  if (!ran && ran.error().code == ErrorCode::kUnsupported)
    return std::nullopt;  // The guard's word.
  if (!ran || !noted) return Failure(ran ? noted.error() : ran.error());
  TRY(pin_and_relax(link));
  const Manifest after = TRY(save_rows(link, tables, previous, job));
  TRY(link.run("ROLLBACK TO before_the_trial"));
  const Manifest before = TRY(save_rows(link, tables, previous, job));
  ResourceChanges changes = TRY(rows::compare_snapshots(before, after, kFormat, trial.limits, job));
  changes.notes = after.not_covered;
  return changes;
}

}  // namespace

Result<std::optional<ResourceChanges>> dry_run(Address address, const Trial& trial,
                                               const Job& job) {
  if (!trial.script) return std::nullopt;
  const auto catalog = TRY(open_pinned(address));
  Footprint footprint = TRY(Footprint::load(*catalog));
  auto opened = TRY(Link::open(std::move(address)));
  if (!opened->has_database()) return std::nullopt;
  Link& link = *opened;
  auto connection = TRY(sandbox_on(std::move(opened)));
  const auto fits = [&](std::string_view statement) {
    return footprint.add(read_as(link.product(), statement, connection->dialect()));
  };
  if (!TRY(sql::holds_for_each_statement(*trial.script, connection->dialect(), fits))) {
    return std::nullopt;
  }
  const std::set<std::string> tables = footprint.tables();
  CounterLoan loan(*catalog, footprint.inventory().objects, tables);
  auto changes = run_in_transaction(*connection, link, tables, loan, trial, job);
  connection.reset();  // With its transaction.
  if (const auto given = loan.give_back(); !given && changes && *changes) {
    (*changes)->notes.push_back("the AUTO_INCREMENT values that the trial has used stay used: " +
                                given.error().message);
  }
  return changes;
}

}  // namespace agents::engines::mysql
