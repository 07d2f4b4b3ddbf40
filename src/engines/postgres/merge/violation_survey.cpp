#include "engines/postgres/merge/violation_survey.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/lock.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/restore/contents.hpp"
#include "engines/postgres/restore/row_statement.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

// For each constraint that a change to the tables $1 can break: the SQLSTATE, the table's id, the
// constraint's name, the column, and the FROM and WHERE that find the rows to report. A changed
// row counts as one that goes and one that comes, in the tables that load_changes() makes.
constexpr const char* kViolationQueries = R"sql(
  WITH changed (id) AS (SELECT unnest($1::oid[])),
  sides AS (
    SELECT oid AS id, format('pg_temp.agents_coming_%s', oid) AS coming,
      format('(SELECT * FROM %s t WHERE NOT %s)', name, goes) AS staying,
      format('(SELECT * FROM %s t WHERE %s)', name, goes) AS going
    FROM pg_class, concat(CASE relkind WHEN 'r' THEN 'ONLY ' END, oid::regclass) name,
      concat('EXISTS (SELECT FROM pg_temp.agents_going g ',
             'WHERE g.relation = t.tableoid AND g.place = t.ctid)') goes
    WHERE relkind IN ('r', 'p')),
  keys AS (
    SELECT conname, convalidated, child, confrelid AS parent, ours, theirs,
      ARRAY(SELECT id FROM changed WHERE id = confrelid OR id IN (
        SELECT relid FROM pg_partition_tree(confrelid))) AS changed_parents
    FROM pg_constraint,
      LATERAL (SELECT conrelid UNION SELECT relid FROM pg_partition_tree(conrelid)) children (child),
      LATERAL (SELECT string_agg(format('c.%I', c.attname), ', '), string_agg(format('p.%I', p.attname), ', ')
               FROM unnest(conkey, confkey) pairs (one, other), pg_attribute c, pg_attribute p
               WHERE (c.attrelid, c.attnum, p.attrelid, p.attnum) = (conrelid, one, confrelid, other)
               HAVING bool_and(c.attgenerated = '' AND p.attgenerated = '')) columns (ours, theirs)
    WHERE contype = 'f' AND conparentid = 0),
  orphans AS (
    SELECT keys.*, (
      SELECT string_agg(format('NOT EXISTS (SELECT FROM %s p WHERE (%s) = (%s))', source, theirs, ours), ' AND ')
      FROM (SELECT staying FROM sides WHERE id = parent
            UNION ALL SELECT coming FROM sides WHERE id = ANY (changed_parents)) sources (source)) AS is_orphan
    FROM keys)
  SELECT '23502', id, '', attname::text, format('%s c WHERE num_nulls(%I) = 1', coming, attname)
  FROM changed JOIN sides USING (id) JOIN pg_attribute ON attrelid = id
  WHERE attnum > 0 AND attnotnull AND attgenerated = '' AND NOT attisdropped
  UNION ALL
  SELECT '23514', id, conname::text, '', format('%s c WHERE NOT (%s)', coming, pg_get_expr(conbin, id))
  FROM changed JOIN sides USING (id) JOIN pg_constraint ON conrelid = id
  WHERE contype = 'c' AND NOT EXISTS (
    SELECT FROM pg_attribute WHERE attrelid = id AND attnum = ANY (conkey) AND attgenerated <> '')
  UNION ALL
  SELECT '23505', id, relname::text, '',
    format('%s c WHERE %s AND (%s) IN (SELECT %3$s FROM %s c WHERE %2$s)', staying,
           coalesce(pg_get_expr(indpred, id), 'true'), parts, coming)
  FROM changed JOIN sides USING (id) JOIN pg_index ON indrelid = id JOIN pg_class ON oid = indexrelid,
    LATERAL (SELECT string_agg(pg_get_indexdef(indexrelid, part, false), ', ')
             FROM generate_series(1, indnkeyatts) part) list (parts)
  WHERE indisunique
  UNION ALL
  SELECT '23503', child, conname::text, '', format('%s c WHERE (%s) IN (SELECT %s FROM %s p) AND %s',
    c.staying, ours, theirs, p.going, is_orphan)
  FROM orphans JOIN sides c ON c.id = child JOIN sides p ON p.id = parent WHERE changed_parents <> '{}'
  UNION ALL
  SELECT '23503', child, conname::text, '', format('%s c WHERE num_nulls(%s) = 0 AND %s', coming, ours, is_orphan)
  FROM orphans JOIN changed ON id = child JOIN sides USING (id) WHERE convalidated
  ORDER BY 2, 1, 3, 4)sql";

Result<void> load_changes(Link& link, const RowSync& sync, const Job& job) {
  const LiveTable& table = *sync.live;
  RowChanges changes = TRY(RowChanges::find(link, sync, std::nullopt, job));
  TRY(link.copy_in("COPY pg_temp.agents_going FROM STDIN", [&](const ByteSink& sink) {
    return changes.for_each_delete(
        [&](auto ctid, auto /*line*/) { return sink(fmt::format("{}\t{}\n", table.oid, ctid)); });
  }));
  LiveTable coming = table;
  coming.sql_name = "pg_temp.agents_coming_" + table.oid;
  TRY(link.run(fmt::format("CREATE TEMPORARY TABLE {} AS TABLE ONLY {} WITH NO DATA",
                           coming.sql_name, table.sql_name)));
  TRY(copy_inserts(link, changes, coming));
  return link.run("ANALYZE " + coming.sql_name);
}

// Gives the ids of the tables that change.
Result<std::set<std::string>> load_all_changes(Link& link, const Capture& present,
                                               const rows::Snapshot& goal, const Job& job) {
  TRY(link.run("CREATE TEMPORARY TABLE agents_going (relation oid, place tid)"));
  std::set<std::string> changed;
  for (std::size_t i = 0; i < present.live.size(); ++i) {
    const LiveTable& table = present.live[i];
    const rows::Table* wanted = differing_target(present.tables[i], goal);
    if (wanted == nullptr || table.is_view || !table.writable) continue;
    TRY(load_changes(link, {&table, &present.tables[i], wanted}, job));
    changed.insert(table.oid);
  }
  TRY(link.run("ANALYZE pg_temp.agents_going"));
  return changed;
}

// `query` is a row of kViolationQueries.
Result<void> report_rows(Link& link, const Record& query, const rows::Table& table,
                         const std::function<void(const Violation&)>& sink) {
  std::vector<rows::Column> key = table.key.empty() ? table.columns : std::vector<rows::Column>();
  for (const std::size_t at : table.key) key.push_back(table.columns[at]);
  std::vector<std::string> names;
  names.reserve(key.size());
  for (const rows::Column& column : key) names.push_back(kDialect.quote(column.name));
  const std::string copy = fmt::format("COPY (SELECT {} FROM {}{}) TO STDOUT", join(names, ", "),
                                       query[4], table.key.empty() ? "" : " ORDER BY 1");
  return link.copy_out(copy, [&](std::string_view line) {
    Violation violation{query[0], table.name, query[2], query[3], {}};
    const std::vector<std::string_view> fields = split(line, '\t');
    for (std::size_t i = 0; i < key.size(); ++i) {
      const std::optional<std::string> text = rows::decode_field(fields.at(i));
      violation.key.push_back({key[i].name, text ? rows::to_value(key[i].kind, *text) : Value()});
    }
    sink(violation);
    return Result<void>();
  });
}

}  // namespace

Result<void> survey_violations(Link& link, const Capture& present, const rows::Snapshot& goal,
                               const std::function<void(const Violation&)>& sink, const Job& job) {
  return aside(link, [&]() -> Result<void> {
    const std::set<std::string> changed = TRY(load_all_changes(link, present, goal, job));
    const Records queries = TRY(link.query(kViolationQueries, {oid_array(changed)}));
    return on_the_users_path(link, [&]() -> Result<void> {
      TRY(link.run("SET LOCAL row_security = off"));  // A hidden parent must not count as missing.
      for (const Record& query : queries) {
        const auto table = std::ranges::find(present.live, query[1], &LiveTable::oid);
        if (table == present.live.end()) continue;
        std::ignore = aside(link, [&] { return report_rows(link, query, table->stored, sink); });
        TRY(job.context.check());
      }
      return {};
    });
  });
}

}  // namespace agents::engines::postgres
