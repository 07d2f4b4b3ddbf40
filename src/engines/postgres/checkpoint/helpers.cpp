#include "engines/postgres/checkpoint/helpers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <functional>
#include <stop_token>
#include <thread>

#include "base/errors.hpp"
#include "base/parallel_requests.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/checkpoint/standstill.hpp"
#include "engines/postgres/schema/names.hpp"
#include "sql/postgres_family.hpp"

namespace agents::engines::postgres {
namespace {

constexpr unsigned kMaxReaders = 4;
// Work is counted in bytes of table: what the queries on any table cost, and what a helper must
// take over to be worth its connection.
constexpr std::int64_t kWorkPerTable = std::int64_t{512} << 10U;
constexpr std::int64_t kWorkPerHelper = std::int64_t{32} << 20U;

// A connection of ours must not be the one that the application then lacks. So there are none to
// spare where somebody has set a limit, or once half of the server's are in use.
constexpr const char* kSpareConnections = R"sql(
  SELECT current_setting('max_connections')::int / 2
         - (SELECT count(datid) FROM pg_stat_get_activity(NULL))
  FROM pg_roles, pg_database
  WHERE rolname = session_user AND datname = current_database() AND rolconnlimit < 0
    AND datconnlimit < 0 AND has_function_privilege('pg_export_snapshot()', 'EXECUTE'))sql";

struct Assignment {
  std::int64_t work = 0;
  std::size_t table = 0;
};

// The largest come first. A materialized view is not locked, and row security takes a write to get
// past, so those are left to the caller.
Result<std::vector<Assignment>> list_assignments(Link& link, const std::vector<LiveTable>& tables) {
  std::vector<Assignment> assignments;
  std::vector<std::string> oids;
  for (std::size_t i = 0; i < tables.size(); ++i) {
    if (tables[i].is_view || tables[i].hides_rows || tables[i].stored.excluded) continue;
    assignments.push_back({kWorkPerTable, i});
    oids.push_back(tables[i].oid);
  }
  if (assignments.size() < 2) return std::vector<Assignment>();
  auto assignment = assignments.begin();
  for (const Record& size :
       TRY(link.query("SELECT pg_relation_size(unnest($1::oid[]))", {oid_array(oids)}))) {
    (assignment++)->work += parse_integer(size[0]).value_or(0);
  }
  std::ranges::stable_sort(assignments, std::greater(), &Assignment::work);
  return assignments;
}

Result<std::int64_t> count_helpers(Link& link, const std::vector<Assignment>& assignments) {
  std::int64_t work = 0;
  for (std::size_t i = 1; i < assignments.size(); ++i) work += assignments[i].work;
  if (work < kWorkPerHelper) return 0;
  const Records spare = TRY(link.query(kSpareConnections));
  if (spare.empty()) return 0;
  const std::int64_t readers = std::clamp(std::thread::hardware_concurrency(), 2U, kMaxReaders);
  return std::min({readers - 1, std::ssize(assignments) - 1, work / kWorkPerHelper,
                   parse_integer(spare[0][0]).value_or(0)});
}

// What a helper needs to see what the first connection sees.
struct Invitation {
  Address address;
  std::string snapshot;
  std::string moment;

  static Result<Invitation> from(Link& link) {
    Invitation invitation{.address = link.address()};
    invitation.address.parameters = link.parameters();  // Of several hosts, the same one.
    invitation.snapshot = TRY(link.record("SELECT pg_export_snapshot()"))[0];
    invitation.moment = TRY(read_moment(link));
    return invitation;
  }

  // Null after any failure. DDL that waits for the first connection's locks would keep a helper
  // waiting in turn, in a circle that the server cannot see. So a helper waits for no lock.
  [[nodiscard]] std::unique_ptr<Link> accept(std::stop_token stop) const {
    auto link = Link::open(address, std::move(stop));
    if (!link || (*link)->is_pooled()) return nullptr;
    const auto begun = (*link)->run(
        fmt::format("BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY; SET TRANSACTION SNAPSHOT {};"
                    "SET LOCAL lock_timeout = 10; {}",
                    sql::PostgresFamilyMetadata::literal(snapshot), pinned_settings(**link)));
    // One address may stand for several servers.
    if (!begun || read_moment(**link).value_or("") != moment) return nullptr;
    return std::move(*link);
  }
};

}  // namespace

Result<SomeTables> read_with_helpers(Link& link, const std::vector<LiveTable>& tables,
                                     const KnownRows& known, const Job& job) {
  SomeTables found(tables.size());
  if (link.is_pooled()) return found;
  const std::vector<Assignment> assignments = TRY(list_assignments(link, tables));
  const std::int64_t helpers = TRY(count_helpers(link, assignments));
  if (helpers <= 0) return found;
  const Invitation invitation = TRY(Invitation::from(link));

  std::stop_source over;  // It also ends the wait for a helper that is slow to connect.
  const std::stop_callback on_stop(job.context.stop_token(), [&] { over.request_stop(); });
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> unfinished = assignments.size();
  const auto work_on = [&](Link& reader) -> Result<void> {
    for (std::size_t turn = next++; turn < assignments.size(); turn = next++) {
      const std::size_t index = assignments[turn].table;
      auto table = known.read(reader, tables[index], job);
      if (--unfinished == 0) over.request_stop();
      found[index] = TRY(std::move(table));
    }
    return {};
  };
  // What a helper fails to read is left to the caller, who meets the failure too if it is real.
  TRY(parallel_requests(static_cast<std::size_t>(helpers) + 1, [&](std::size_t reader) {
    if (reader > 0) {
      if (const auto helper = invitation.accept(over.get_token())) std::ignore = work_on(*helper);
      return Result<void>();
    }
    Result<void> done = work_on(link);
    if (!done) over.request_stop();
    return done;
  }));
  return found;
}

}  // namespace agents::engines::postgres
