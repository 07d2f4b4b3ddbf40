#include "engines/postgres/restore/row_sync.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/lock.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/checkpoint/table_reader.hpp"
#include "rows/multiset_difference.hpp"

namespace agents::engines::postgres {
namespace {

using rows::MultisetDifference;

constexpr std::size_t kRangesPerDelete = 512;
constexpr std::string_view kWithOnePlan = "SET LOCAL plan_cache_mode = force_generic_plan;";

// Whatever would act on, hide or reject the rows: a statement that suspends it, and those that
// bring it back. Deferring a foreign key is not enough, since its cascades still run. A key that
// only leads out to unchanged tables can stay, and so can checks, unless $2 says that the rows
// break one.
constexpr const char* kObstacles = R"sql(
  WITH RECURSIVE changed (id) AS (SELECT unnest($1::oid[])),
  family (id) AS (
    SELECT id FROM changed UNION SELECT inhparent FROM pg_inherits JOIN family ON inhrelid = id),
  switches (relation, kind, name, mode) AS (
    SELECT tgrelid, 'TRIGGER', tgname, tgenabled FROM pg_trigger
    WHERE NOT tgisinternal OR (tgparentid <> 0 AND tgconstraint = 0)
    UNION ALL SELECT ev_class, 'RULE', rulename, ev_enabled FROM pg_rewrite)
  SELECT format('ALTER TABLE ONLY %s DISABLE %s %I', id::regclass, kind, name), NULL,
         format('ALTER TABLE ONLY %s ENABLE %s %s %I', id::regclass,
                CASE mode WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END, kind, name), 0
  FROM switches JOIN changed ON id = relation WHERE mode <> 'D'
  UNION ALL
  SELECT format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY', id::regclass), NULL,
         format('ALTER TABLE %s FORCE ROW LEVEL SECURITY', id::regclass), 0
  FROM changed WHERE row_security_active(id)
  UNION ALL
  SELECT format('ALTER TABLE %s REPLICA IDENTITY FULL', id::regclass), NULL,
         format('ALTER TABLE %s REPLICA IDENTITY %s', id::regclass,
                CASE relreplident WHEN 'd' THEN 'DEFAULT' ELSE 'NOTHING' END), 0
  FROM changed JOIN pg_class c ON c.oid = id
  WHERE relreplident IN ('d', 'n') AND EXISTS (SELECT FROM pg_publication WHERE pubdelete)
    AND pg_get_replica_identity_index(id) IS NULL AND pg_has_role(relowner, 'USAGE')
  UNION ALL
  SELECT format('ALTER %s DROP CONSTRAINT %I', holder, conname),
         format('ALTER %s ADD CONSTRAINT %I %s', holder, conname, pg_get_constraintdef(k.oid)),
         format('COMMENT ON CONSTRAINT %I ON %s IS %L', conname,
                regexp_replace(holder, '^TABLE', ''), obj_description(k.oid, 'pg_constraint')),
         coninhcount
  FROM pg_constraint k, LATERAL (
    SELECT CASE contypid WHEN 0 THEN 'TABLE ' || conrelid::regclass
           ELSE 'DOMAIN ' || contypid::regtype END) holders (holder)
  WHERE conparentid = 0 AND (conislocal OR contypid <> 0) AND (
    confrelid IN (TABLE family)
    OR $2 AND conrelid IN (TABLE family) AND (contype IN ('c', 'f') OR NOT convalidated)
    OR $2 AND NOT convalidated AND EXISTS (
      SELECT FROM pg_type t WHERE t.oid = contypid AND pg_has_role(typowner, 'USAGE')))
  ORDER BY 4, 1)sql";

Result<void> delete_ranges(Link& link, const LiveTable& table, MultisetDifference& unmatched) {
  std::vector<std::uint64_t> ranges;
  for (const rows::Piece* piece : unmatched.pieces(rows::Side::kBefore))
    ranges.push_back(piece->mark);
  for (std::span<const std::uint64_t> left = ranges; !left.empty();) {
    const auto batch = left.first(std::min(left.size(), kRangesPerDelete));
    left = left.subspan(batch.size());
    std::string ctids;
    const auto collect = [&](std::uint64_t /*range*/, std::string_view ctid,
                             std::string_view line) {
      if (unmatched.claim(rows::Side::kBefore, line)) {
        ctids.append(ctids.empty() ? "\"" : ",\"").append(ctid).append("\"");
      }
      return Result<void>();
    };
    TRY(aside(link, [&]() -> Result<void> {
      TRY(link.run(std::string(kWithOnePlan) + "EXPLAIN EXECUTE agents_delete ('{}')"));
      return read_ranges(link, table, batch, collect);
    }));
    TRY(link.attempt(
        fmt::format("{}EXECUTE agents_delete ('{{{}}}'); SET LOCAL plan_cache_mode = auto",
                    kWithOnePlan, ctids)));
  }
  return {};
}

// Planning a DELETE locks each index of the table, but running it does not. So it is planned aside.
Result<void> delete_unmatched(Link& link, const LiveTable& table, MultisetDifference& unmatched) {
  if (unmatched.pieces(rows::Side::kBefore).empty()) return {};
  TRY(link.run("PREPARE agents_delete (tid[]) AS DELETE FROM ONLY " + table.sql_name +
               " WHERE ctid = ANY ($1)"));
  auto deleted = delete_ranges(link, table, unmatched);
  link.clean_up("DEALLOCATE agents_delete");
  return deleted;
}

Result<void> insert_unmatched(Link& link, const LiveTable& table, MultisetDifference& unmatched,
                              const Job& job) {
  if (unmatched.pieces(rows::Side::kAfter).empty()) return {};
  const std::string columns = table.stored.columns.empty() ? "" : "(" + table.column_list() + ")";
  const auto produce = [&](const ByteSink& sink) {
    std::string row;
    const auto send = [&](std::string_view line) { return sink(row.assign(line).append("\n")); };
    return unmatched.for_each(rows::Side::kAfter, send, job);
  };
  TRY(link.copy_in(
      fmt::format("COPY {} {} FROM STDIN {}", table.sql_name, columns, table.copy_options()),
      produce));
  return {};
}

// A table's deletes come first, so that values of a unique column can change places. They also come
// before the indexes, which the rows that go might break.
Result<void> write_rows(Link& link, std::span<const RowSync> tables, Steps indexes,
                        Builder& builder, const Job& job) {
  const auto headline = [](const RowSync& table) {
    return "cannot restore the rows of " + quote(table.target->name);
  };
  const auto insert = [&](const RowSync& table, MultisetDifference& unmatched) {
    return retitled(
        as_the_user(link, [&] { return insert_unmatched(link, *table.live, unmatched, job); }),
        headline(table));
  };
  std::vector<std::pair<const RowSync*, MultisetDifference>> late;
  for (const RowSync& table : tables) {
    MultisetDifference unmatched =
        TRY(MultisetDifference::between(table.present->pieces, table.target->pieces, job));
    const auto remove = [&] { return delete_unmatched(link, *table.live, unmatched); };
    TRY(retitled(table.live->calls_functions ? as_the_user(link, remove) : remove(),
                 headline(table)));
    if (table.live->names_objects) {
      late.emplace_back(&table, std::move(unmatched));
    } else {
      TRY(insert(table, unmatched));
    }
  }
  TRY(builder.create(indexes));
  for (auto& [table, unmatched] : late) TRY(insert(*table, unmatched));
  return {};
}

Result<void> sync_tables(Link& link, std::span<const RowSync> tables, Steps indexes,
                         bool without_checks, Builder& builder, const Job& job) {
  std::vector<std::string> oids;
  for (const RowSync& table : tables) oids.push_back(table.live->oid);
  const Records obstacles =
      TRY(link.query(kObstacles, {"{" + join(oids, ",") + "}", without_checks ? "t" : "f"}));
  for (const Record& obstacle : obstacles) TRY(link.run(obstacle[0]));
  TRY(write_rows(link, tables, indexes, builder, job));
  for (const Record& obstacle : std::views::reverse(obstacles)) {
    if (!obstacle[1].empty()) TRY(builder.add_constraint(obstacle[1]));
    TRY(link.run(obstacle[2]));
    if (!builder.budget().may_commit()) TRY(builder.budget().step());
  }
  return {};
}

}  // namespace

// Rows can break a check that is NOT VALID, or that looks at the time or at other tables.
Result<void> sync_rows(Link& link, std::span<const RowSync> tables, Steps indexes, Builder& builder,
                       const Job& job) {
  TRY(link.run("SAVEPOINT synced"));
  auto synced = sync_tables(link, tables, indexes, false, builder, job);
  if (synced || !is_violation(link.state())) return synced;
  TRY(link.run("ROLLBACK TO synced"));
  return sync_tables(link, tables, indexes, true, builder, job);
}

}  // namespace agents::engines::postgres
