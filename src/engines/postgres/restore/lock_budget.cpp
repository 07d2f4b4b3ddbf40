#include "engines/postgres/restore/lock_budget.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/settings.hpp"

namespace agents::engines::postgres {
namespace {

constexpr std::int64_t kLocksPerStep = 16;

// The objects that we have locked, and for how many the server has set memory aside.
constexpr const char* kLocksHeld = R"sql(
  SELECT (SELECT count(*) FROM (
            SELECT DISTINCT relation, classid, objid FROM pg_locks WHERE pid = pg_backend_pid()) held),
         sum(setting::int) * current_setting('max_locks_per_transaction')::int
  FROM pg_settings WHERE name IN ('max_connections', 'max_prepared_transactions',
    'max_worker_processes', 'max_wal_senders', 'autovacuum_max_workers'))sql";

}  // namespace

Result<void> LockBudget::step(std::size_t steps) {
  steps_until_count_ -= static_cast<std::int64_t>(steps);
  if (steps_until_count_ > 0) return {};
  const Record row = TRY(link_.record(kLocksHeld));
  const std::int64_t held = parse_integer(row[0]).value_or(0);
  const std::int64_t room = parse_integer(row[1]).value_or(0);
  // The server has some to spare, which a database with more tables than that lives on.
  if (limit_ == 0) limit_ = may_commit() ? room / 2 : std::max(room, held + (room / 8));
  steps_until_count_ = std::max(kFewestSteps, (limit_ - held) / kLocksPerStep);
  if (held <= limit_) return {};
  was_spent_ = true;
  if (may_commit()) {
    TRY(link_.run("COMMIT"));
    return link_.run("BEGIN;" + writable_settings(link_) + "SET CONSTRAINTS ALL IMMEDIATE");
  }
  return fail(ErrorCode::kUnsupported, "one transaction cannot create or drop this many objects",
              fmt::format("the server has room for {} locks, for all of its clients", room),
              "raise max_locks_per_transaction and restart the server, then try again");
}

}  // namespace agents::engines::postgres
