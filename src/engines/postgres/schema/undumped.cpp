#include "engines/postgres/schema/undumped.hpp"

#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::engines::postgres {
namespace {

// The triggers behind foreign keys have no stable names, so the statements look them up.
constexpr const char* kUndumped = R"sql(
  WITH switch (id, statement) AS (
    SELECT DISTINCT tgrelid, format('DO %L', format($do$DECLARE t name; BEGIN
      FOR t IN SELECT tgname FROM pg_trigger WHERE tgrelid = %L::regclass AND tgisinternal LOOP
        EXECUTE format('ALTER TABLE ONLY %%s DISABLE TRIGGER %%I', %1$L, t);
      END LOOP; END$do$, tgrelid::regclass))
    FROM pg_trigger WHERE tgisinternal AND tgenabled = 'D'),
  states (id, type, tag, make, unmake, after_rows) AS (
    SELECT id, 'DISABLED FOREIGN KEYS OF', NULL, statement,
           replace(statement, '%s DISABLE TRIGGER %I', '%s ENABLE TRIGGER %I'), true FROM switch
    UNION ALL
    SELECT indrelid, $1, relname::text, pg_get_indexdef(oid) || ';',
           format('DROP INDEX %s;', oid::regclass), true
    FROM pg_index JOIN pg_class ON oid = indexrelid WHERE NOT indisvalid AND relkind = 'i'
    UNION ALL
    SELECT oid, $2, NULL, format(
             E'ALTER TABLE %s ADD agents_key int NOT NULL CONSTRAINT agents_key UNIQUE;\n'
              'ALTER TABLE %1$s REPLICA IDENTITY USING INDEX agents_key;\n'
              'ALTER TABLE %1$s DROP agents_key;', oid::regclass),
           format('ALTER TABLE %s REPLICA IDENTITY DEFAULT;', oid::regclass), false
    FROM pg_class c WHERE relreplident = 'i' AND relkind = 'r' AND reloftype = 0
      AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisreplident)
    UNION ALL
    SELECT DISTINCT inhrelid, $3, relname || ' ' || own.attname, format(
             'ALTER TABLE ONLY %s ALTER %I DROP NOT NULL;', inhrelid::regclass, own.attname), '', false
    FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid AND relkind = 'r' AND NOT relispartition
    JOIN pg_attribute own ON own.attrelid = inhrelid AND NOT own.attnotnull
    JOIN pg_attribute parents ON (parents.attrelid, parents.attname) = (inhparent, own.attname)
    WHERE parents.attnotnull AND current_setting('server_version_num')::int < 180000)
  SELECT nspname, relname, type, coalesce(tag, relname), make, unmake, after_rows
  FROM states JOIN pg_class c ON c.oid = id JOIN pg_namespace n ON n.oid = relnamespace
  ORDER BY 1, 2, 3, 4)sql";

}  // namespace

// What comes before the rows follows its table at once, ahead of the table's children.
Result<void> add_undumped(Link& link, Entries& entries) {
  std::map<std::pair<std::string, std::string>, Entries> by_table;
  std::uint64_t id = UINT32_MAX + entries.size();
  for (const Record& row :
       TRY(link.query(kUndumped, {std::string(kInvalidIndex), std::string(kLostIdentity),
                                  std::string(kNullableColumn)}))) {
    by_table[{row[0], row[1]}].push_back({.id = id++,
                                          .type = row[2],
                                          .schema = row[0],
                                          .tag = row[3],
                                          .create = row[4],
                                          .drop = row[5],
                                          .after_rows = row[6] == "t"});
  }
  Entries late;
  for (Entry& entry : std::exchange(entries, {})) {
    const bool has_rows = entry.type == "TABLE" || entry.type == "MATERIALIZED VIEW";
    const auto states = has_rows ? by_table.find({entry.schema, entry.tag}) : by_table.end();
    const std::uint64_t table = entries.emplace_back(std::move(entry)).id;
    if (states == by_table.end()) continue;
    for (Entry& state : states->second) {
      state.needs = {table};
      (state.after_rows ? late : entries).push_back(std::move(state));
    }
  }
  std::ranges::move(late, std::back_inserter(entries));
  return {};
}

}  // namespace agents::engines::postgres
