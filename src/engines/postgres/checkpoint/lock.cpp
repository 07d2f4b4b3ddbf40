#include "engines/postgres/checkpoint/lock.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "engines/postgres/schema/live_tables.hpp"

namespace agents::engines::postgres {
namespace {

// A table that we may not write cannot be locked against writers, nor be changed by a rollback.
Result<Records> lock_statements(Link& link, Lock lock) {
  return link.query(fmt::format(R"sql(
    SELECT format('LOCK %s IN %s MODE',
             string_agg(format('ONLY %I.%I', nspname, relname), ', ' ORDER BY c.oid), mode),
           array_agg(c.oid ORDER BY c.oid)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace, LATERAL (
      SELECT CASE WHEN {} AND has_table_privilege(c.oid, 'UPDATE, DELETE, TRUNCATE')
             THEN 'EXCLUSIVE' ELSE 'ACCESS SHARE' END) modes (mode)
    WHERE relkind IN ('r', 'p') AND {} GROUP BY mode ORDER BY mode)sql",
                                lock == Lock::kWrite, is_covered()));
}

}  // namespace

// A snapshot that is older than a TRUNCATE or a rewrite sees the table as empty, so the locks come
// before the first query.
Result<bool> begin_and_lock(Link& link, Lock lock, const std::string& settings) {
  const std::string begin = "BEGIN ISOLATION LEVEL REPEATABLE READ;" + settings;
  TRY(link.run(begin));
  const Records statements = TRY(lock_statements(link, lock));
  TRY(link.run("ROLLBACK"));  // Apart, so that the next transaction gets the link's settings.
  std::string script = begin;
  for (const Record& statement : statements) script += statement[0] + ";";
  const auto locked = link.run(script);
  if (!locked && link.state() != "42P01" && link.state() != "3F000") {
    return Failure(with_lock_holders(link, locked.error()));
  }
  if (locked && TRY(lock_statements(link, lock)) == statements) return true;
  return link.run("ROLLBACK").map([] { return false; });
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
