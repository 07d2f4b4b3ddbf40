#include "engines/postgres/restore/write_locks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/lock.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/schema/reach.hpp"

namespace agents::engines::postgres {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kFirstPatience{50};
constexpr milliseconds kLaterPatience{20};  // For a lock that nobody has foreseen.
constexpr unsigned kMaxRestarts = 5;
constexpr int kMaxListings = 6;

constexpr std::string_view kExpected = R"sql(
  WITH RECURSIVE expected (id) AS (
    SELECT unnest($1::oid[]) UNION SELECT inhrelid FROM pg_inherits JOIN expected ON inhparent = id))sql";

// The tables $3 with their families and all that a cascade reaches from there, and then the
// families at the other ends of their foreign keys.
constexpr std::string_view kGuarded = R"sql(,
  kin (one, other) AS (
    SELECT inhrelid, inhparent FROM pg_inherits UNION ALL SELECT inhparent, inhrelid FROM pg_inherits),
  written (id) AS (
    SELECT unnest($3::oid[]) UNION SELECT other FROM written JOIN (
      TABLE kin UNION ALL SELECT confrelid, conrelid FROM pg_constraint
      WHERE contype = 'f' AND NOT ARRAY[confdeltype, confupdtype] <@ '{a,r}') steps ON one = id),
  guarded (id) AS (
    (TABLE written UNION SELECT unnest(ARRAY[conrelid, confrelid]) FROM pg_constraint
     WHERE contype = 'f' AND (conrelid IN (TABLE written) OR confrelid IN (TABLE written)))
    UNION SELECT other FROM guarded JOIN kin ON one = id))sql";

// A relation's id, and the statement that locks it. To lock a view also locks its tables, and LOCK
// takes no sequence or materialized view, so these are left until a restore has had to start over.
constexpr std::string_view kLockStatements = R"sql(
  SELECT c.oid, CASE WHEN relkind IN ('S', 'm')
    THEN format('ALTER TABLE %s OWNER TO %s', c.oid::regclass, relowner::regrole)
    ELSE format('LOCK ONLY %s IN %s MODE', c.oid::regclass, CASE WHEN NOT {0} THEN 'ACCESS SHARE'
      WHEN c.oid IN (TABLE expected) THEN 'ACCESS EXCLUSIVE'
      WHEN $4 OR c.oid IN (TABLE guarded) THEN 'EXCLUSIVE' ELSE 'ACCESS SHARE' END) END
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE {1} AND {2} AND (relkind IN ('r', 'p') OR $2 AND relkind IN ('v', 'S', 'm')
    AND c.oid IN (TABLE expected) AND pg_has_role(relowner, 'USAGE'))
  ORDER BY relkind <> 'v', c.oid)sql";

constexpr std::string_view kLockAtOnce = R"sql(
  SELECT 'LOCK ' || string_agg('ONLY ' || oid::regclass, ', ') || ' IN ACCESS EXCLUSIVE MODE NOWAIT'
  FROM pg_class c WHERE oid IN (TABLE expected) AND relkind IN ('r', 'p') AND {}
    AND has_schema_privilege(relnamespace, 'USAGE'))sql";

std::string waiting_at_most(milliseconds wait) {
  return fmt::format("SET LOCAL lock_timeout = {}", std::max<std::int64_t>(wait.count(), 1));
}

}  // namespace

void WriteLocks::confine_to(const Relations& tables) {
  if (!written_) written_.emplace();
  written_->insert(tables.begin(), tables.end());
}

bool WriteLocks::allows_writing(const Relations& tables) const {
  return !written_ || std::ranges::includes(*written_, tables);
}

Result<void> WriteLocks::begin(const std::string& settings) {
  const auto deadline = std::chrono::steady_clock::now() + link_.address().lock_timeout;
  const std::string begin = "BEGIN ISOLATION LEVEL REPEATABLE READ;" + settings;
  milliseconds patience = kFirstPatience;
  for (int listings = 0; listings < kMaxListings;) {
    TRY(link_.run(begin));
    const Record timeout =
        TRY(link_.record("SELECT setting FROM pg_settings WHERE name = 'deadlock_timeout'"));
    deadlock_timeout_ = milliseconds(parse_integer(timeout[0]).value_or(0));
    const Records locks = TRY(list());
    TRY(link_.run("ROLLBACK"));

    patience = std::min(patience, deadlock_timeout_ / 2);
    TRY(link_.run(begin));
    const auto taken = take(locks, patience);
    if (taken && TRY(list()) == locks) {
      held_.clear();
      for (const Record& lock : locks) {
        if (lock[1].ends_with("EXCLUSIVE MODE")) held_.insert(lock[0]);
      }
      return link_.run(
          waiting_at_most(std::min(kLaterPatience * (1U << restarts_), deadlock_timeout_ / 2)));
    }
    if (taken || missed_a_table(link_)) {
      ++listings;
      TRY(link_.run("ROLLBACK"));
    } else if (link_.state() == "42501" && expected_.erase(contested_.front()) > 0) {
      TRY(link_.run("ROLLBACK"));  // A view on a table that is not ours to lock.
    } else if (taken.error().code == ErrorCode::kBusy &&
               std::chrono::steady_clock::now() < deadline) {
      give_way(patience);
      patience *= 2;
    } else {
      return Failure(with_lock_holders(link_, taken.error()));
    }
    TRY(context_.check());
  }
  return keeps_changing();
}

Result<void> WriteLocks::require(const Relations& relations) {
  if (relations.empty()) return {};
  expect(relations);
  const std::string query = std::string(kExpected) + fmt::format(kLockAtOnce, kIsLockable);
  return link_.run(TRY(link_.record(query, {oid_array(relations)}))[0]);
}

bool WriteLocks::may_start_over(const Error& error) {
  const bool met_another = link_.state() == "55P03" || link_.state().starts_with("40");
  return error.code == ErrorCode::kBusy && met_another && restarts_++ < kMaxRestarts;
}

Result<Records> WriteLocks::list() {
  return link_.query(
      std::string(kExpected) + std::string(kGuarded) +
          fmt::format(kLockStatements, kIsLockable, is_listed_table(link_), kIsReadable),
      {oid_array(expected_), restarts_ > 0 ? "t" : "f", oid_array(written_.value_or(Relations())),
       written_ ? "f" : "t"});
}

// They go by their ids, but that one which has held us up goes first: its holder was waiting for
// another of ours, so the application takes them in that order. Only LOCK takes no snapshot.
Result<void> WriteLocks::take(Records locks, milliseconds patience) {
  const auto rank = [&](const Record& lock) {
    return static_cast<std::size_t>(std::ranges::find(contested_, lock[0]) - contested_.begin());
  };
  std::ranges::stable_sort(locks, {}, [&](const Record& lock) {
    return std::pair(!lock[1].starts_with("LOCK"), rank(lock));
  });
  std::string script;
  for (const Record& lock : locks) {
    const std::size_t sharers = rank(lock) < contested_.size() ? contested_.size() : locks.size();
    script += fmt::format("{}; {};", waiting_at_most(patience / (2 * sharers)), lock[1]);
  }
  auto taken = link_.run(script);
  if (const std::size_t stuck = link_.statements_done() / 2; !taken && stuck < locks.size()) {
    std::erase(contested_, locks[stuck][0]);
    contested_.insert(contested_.begin(), locks[stuck][0]);
  }
  return taken;
}

// Autovacuum yields only to one who has waited for `deadlock_timeout`. A wait for its own kind of
// lock keeps no reader or writer waiting.
void WriteLocks::give_way(milliseconds pause) {
  link_.clean_up("ROLLBACK");
  std::this_thread::sleep_for(pause / 2);
  const auto name = link_.record(
      "SELECT oid::pg_catalog.regclass FROM pg_catalog.pg_class WHERE oid = $1 AND relkind = 'r'",
      {contested_.front()});
  if (!name) return;
  const milliseconds wait = std::min(deadlock_timeout_ * 3 / 2, link_.address().lock_timeout);
  std::ignore = link_.run(fmt::format("BEGIN; {}; LOCK ONLY {} IN SHARE UPDATE EXCLUSIVE MODE",
                                      waiting_at_most(wait), name->front()));
  link_.clean_up("ROLLBACK");
}

}  // namespace agents::engines::postgres
