#include "engines/postgres/checkpoint/standstill.hpp"

#include <fmt/core.h>

#include "base/codec.hpp"
#include "base/errors.hpp"
#include "engines/postgres/checkpoint/capture.hpp"
#include "engines/postgres/checkpoint/settings.hpp"

namespace agents::engines::postgres {
namespace {

// Whether the snapshot alone says what the transaction will read. It does not:
// - on a standby, whose pg_current_snapshot() omits the transactions that are under way;
// - if rows may lie outside the server's own heaps, as with Citus;
// - while a transaction that it counts as ended still has its locks. That one may not have told
//   the sessions yet to forget the definitions and privileges that they have cached.
constexpr const char* kSnapshotDecides = R"sql(
  SELECT NOT pg_is_in_recovery()
    AND NOT EXISTS (SELECT FROM pg_class WHERE relkind IN ('r', 'm')
                    AND relam <> (SELECT oid FROM pg_am WHERE amname = 'heap'))
    AND NOT EXISTS (SELECT FROM pg_extension WHERE extname = 'citus')
    AND NOT EXISTS (
      SELECT FROM pg_locks WHERE locktype = 'transactionid' AND mode = 'ExclusiveLock'
      GROUP BY virtualtransaction HAVING bool_and(
        age(transactionid) > age(pg_snapshot_xmax(pg_current_snapshot())::xid) AND
        transactionid NOT IN (SELECT pg_snapshot_xip(pg_current_snapshot())::xid))))sql";

Result<std::string> present_mark(Link& link, const Scope& scope) {
  Encoder out;
  out.text(TRY(read_moment(link))).texts(link.address().schemas);
  out.text(link.address().clone_folder.native());
  for (const std::vector<std::string>& patterns : scope.excludes) out.texts(patterns);
  return out.take();
}

Result<bool> finds_again(Link& link, const rows::Snapshot& head, const Digest& state,
                         const Scope& scope) {
  TRY(link.run("BEGIN ISOLATION LEVEL READ COMMITTED;" + pinned_settings(link)));
  const std::string mark = TRY(present_mark(link, scope));
  if (!head.note.ends_with(seal_of(mark, state))) return false;
  if (head.counters.empty()) return true;
  // Their names hold only if nobody has committed meanwhile.
  return TRY(sequences_stand_at(link, head.counters)) && TRY(present_mark(link, scope)) == mark;
}

}  // namespace

Result<std::string> read_moment(Link& link) {
  return TRY(link.record(fmt::format(R"sql(
    SELECT ({}, pg_current_snapshot(), pg_conf_load_time(), session_user, current_user)
    FROM pg_database WHERE datname = current_database())sql",
                                     kRunOfServer)))[0];
}

Result<std::string> read_mark(Link& link, const Scope& scope) {
  if (TRY(link.record(kSnapshotDecides))[0] != "t") return std::string();
  return present_mark(link, scope);
}

std::string seal_of(const std::string& mark, const Digest& state) {
  return std::string(Digest::of(Encoder().text(mark).raw(state.view()).take()).view());
}

Result<bool> stands_still(Link& link, const Manifest& previous, const Job& job) {
  if (previous.format != kFormat) return false;
  const auto head = rows::load_head(previous, kFormat, job.store);
  if (!head) return false;
  const Result<bool> is_same = finds_again(link, *head, previous.state, job.scope);
  if (!is_same && is_same.error().code == ErrorCode::kIo) return Failure(is_same.error());
  link.clean_up("ROLLBACK");
  return is_same.value_or(false) && rows::is_intact(previous, job.store);
}

}  // namespace agents::engines::postgres
