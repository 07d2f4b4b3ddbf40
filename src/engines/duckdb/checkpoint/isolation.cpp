#include "engines/duckdb/checkpoint/isolation.hpp"

#include "engines/duckdb/checkpoint/snapshot.hpp"
#include "engines/duckdb/sql/dialect.hpp"
#include "engines/duckdb/sql/driver.hpp"

namespace agents::engines::duckdb {
namespace {

// With that, DuckDB closes the file and lets go of its lock.
bool may_detach(std::string_view script, const std::string& database) {
  sql::Lexer lexer(script, kDialect);
  bool detaches = false;
  while (const auto token = lexer.next()) {
    if (detaches && equals_ignoring_case(token->spelled(), database)) return true;
    detaches = token->is("DETACH") || (detaches && !token->is(";"));
  }
  return false;
}

Result<Snapshot> capture_open(UserDatabase& database, const Snapshot& previous, const Job& job) {
  const LockedFile* files = TRY(database.files());
  return files == nullptr ? Snapshot() : capture_snapshot(*files, previous, job);
}

}  // namespace

Result<std::optional<Transition>> run_isolated(const HandlerConfig& config, const Trial& trial,
                                               const Job& job) {
  auto opened = UserDatabase::open(config, Use::kWrite, job.context);
  if (!opened) return Transition{*trial.previous, *trial.previous, opened.error()};
  UserDatabase& database = **opened;
  if (may_detach(trial.script.value_or(""), database.name())) return std::nullopt;
  const Snapshot before =
      TRY(capture_open(database, earlier_snapshot(trial.previous, job.store), job));
  Transition transition{.before = TRY(save_snapshot(before, job.store))};

  const auto connection = connect_for_writing(std::move(*opened), config);
  if (const Result<void> done = trial.run(*connection); !done) transition.failure = done.error();
  connection->interrupt(false);
  database.fold_wal();
  const Context unstoppable;
  const Snapshot after = TRY(capture_open(database, before, {job.store, job.scope, unstoppable}));
  transition.after = TRY(save_snapshot(after, job.store));
  return transition;
}

}  // namespace agents::engines::duckdb
