#include "engines/postgres/restore/write_ledger.hpp"

#include <utility>

#include "base/errors.hpp"
#include "engines/postgres/schema/names.hpp"

namespace agents::engines::postgres {
namespace {

// Where the server does not count writes, a writer's lock stands for one.
constexpr const char* kWriteCounts = R"sql(
  SELECT c.oid, nspname, relname, pg_stat_get_xact_tuples_inserted(c.oid),
    CASE WHEN NOT current_setting('track_counts')::bool AND c.oid IN (
      SELECT relation FROM pg_locks WHERE pid = pg_backend_pid() AND mode = 'RowExclusiveLock')
    THEN clock_timestamp()::text
    ELSE (pg_stat_get_xact_tuples_updated(c.oid) + pg_stat_get_xact_tuples_deleted(c.oid))::text END
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE relkind = 'r' AND c.oid >= 16384 AND relpersistence <> 't')sql";

}  // namespace

Result<WriteLedger> WriteLedger::open(Link& link) {
  WriteLedger ledger(link);
  for (Written& table : TRY(ledger.take())) ledger.old_tables_.insert(std::move(table.oid));
  return ledger;
}

Result<std::vector<WriteLedger::Written>> WriteLedger::take() {
  std::vector<Written> written;
  for (const Record& row : TRY(link_->query(kWriteCounts))) {
    const Record now = {row[3], row[4]};
    const Record before = std::exchange(counts_[row[0]], now);
    if (before == now) continue;
    written.push_back({.oid = row[0],
                       .name = display_name(row[1], row[2]),
                       .is_new = !old_tables_.contains(row[0]),
                       .lost_rows = !before.empty() && before[1] != now[1]});
  }
  return written;
}

}  // namespace agents::engines::postgres
