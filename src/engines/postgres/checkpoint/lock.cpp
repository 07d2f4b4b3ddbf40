#include "engines/postgres/checkpoint/lock.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "engines/postgres/schema/reach.hpp"

namespace agents::engines::postgres {
namespace {

constexpr int kAttemptsToLock = 6;

// The statement, and the ids of its tables.
Result<Record> lock_statement(Link& link) {
  return link.record(fmt::format(R"sql(
    SELECT 'LOCK ' || string_agg(format('ONLY %I.%I', nspname, relname), ', ' ORDER BY c.oid)
           || ' IN ACCESS SHARE MODE', array_agg(c.oid ORDER BY c.oid)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p') AND {} AND {})sql",
                                 is_listed_table(link), kIsReadable));
}

}  // namespace

// A snapshot that is older than a TRUNCATE or a rewrite sees the table as empty, so the locks come
// before the first query.
Result<void> begin_reading(Link& link, const std::string& settings) {
  const std::string begin = "BEGIN ISOLATION LEVEL REPEATABLE READ;" + settings;
  for (int attempt = 0; attempt < kAttemptsToLock; ++attempt) {
    TRY(link.run(begin));
    const Record statement = TRY(lock_statement(link));
    TRY(link.run("ROLLBACK"));  // Apart, so that the next transaction gets the link's settings.
    const auto locked = link.run(begin + statement[0]);
    if (!locked && !missed_a_table(link)) return Failure(with_lock_holders(link, locked.error()));
    if (locked && TRY(lock_statement(link)) == statement) return {};
    TRY(link.run("ROLLBACK"));
  }
  return keeps_changing();
}

bool missed_a_table(const Link& link) {
  return link.state() == "42P01" || link.state() == "3F000";
}

Result<void> aside(Link& link, const std::function<Result<void>()>& work) {
  const std::string undo = "ROLLBACK TO aside; RELEASE aside";
  TRY(link.run("SAVEPOINT aside"));
  auto done = work();
  if (done) return link.run(undo);
  link.clean_up(undo);
  return done;
}

Failure keeps_changing() {
  return fail(ErrorCode::kBusy, "another connection keeps changing definitions", {},
              "try again when it is done");
}

Error with_lock_holders(Link& link, Error error) {
  if (link.state() != "55P03") return error;
  link.clean_up("ROLLBACK");
  const auto holders = link.record(R"sql(
    SELECT string_agg(format('process %s holds %L', pid, name), ', ') FROM (
      SELECT DISTINCT ON (pid) pid, format('%s.%I', relnamespace::regnamespace, relname) AS name
      FROM pg_locks JOIN pg_class c ON c.oid = relation
      WHERE database = (SELECT oid FROM pg_database WHERE datname = current_database())
        AND granted AND relkind IN ('r', 'p') AND relation >= 16384
      ORDER BY pid, mode = 'AccessShareLock' LIMIT 5) held)sql");
  if (holders) error.cause = holders->front();
  return error;
}

}  // namespace agents::engines::postgres
