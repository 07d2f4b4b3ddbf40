#include "engines/postgres/schema/metadata.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/schema/schema.hpp"

namespace agents::engines::postgres {
namespace {

Result<void> read_columns(Link& link, const std::string& oid, TableInfo& table) {
  for (const Record& row : TRY(link.query(R"sql(
    SELECT attname, format_type(atttypid, atttypmod), attnotnull, pg_get_expr(adbin, adrelid),
           attidentity <> '', attgenerated <> ''
    FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
    WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped ORDER BY attnum)sql",
                                          {oid}))) {
    ColumnInfo column{.name = row[0],
                      .type = row[1],
                      .nullable = row[2] == "f",
                      .auto_increment = row[4] == "t" || row[3].starts_with("nextval("),
                      .generated = row[5] == "t"};
    if (!row[3].empty() && !column.generated) column.default_value = row[3];
    table.columns.push_back(std::move(column));
  }
  return {};
}

Result<void> read_indexes(Link& link, const std::string& oid, TableInfo& table) {
  for (const Record& row : TRY(link.query(R"sql(
    SELECT relname, indisunique, indisprimary, pg_get_expr(indpred, indrelid, true),
           coalesce(attname::text, pg_get_indexdef(indexrelid, place, true))
    FROM pg_index JOIN pg_class c ON c.oid = indexrelid
    CROSS JOIN generate_series(1, indnkeyatts::int) place
    LEFT JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[place - 1]
    WHERE indrelid = $1 ORDER BY relname, place)sql",
                                          {oid}))) {
    if (table.indexes.empty() || table.indexes.back().name != row[0]) {
      table.indexes.push_back(
          {.name = row[0], .unique = row[1] == "t", .primary = row[2] == "t", .filter = row[3]});
    }
    table.indexes.back().columns.push_back(row[4]);
    if (table.indexes.back().primary) table.primary_key.push_back(row[4]);
  }
  return {};
}

std::string action_of(std::string_view code) {
  if (code == "c") return "CASCADE";
  if (code == "r") return "RESTRICT";
  if (code == "n") return "SET NULL";
  return code == "d" ? "SET DEFAULT" : "NO ACTION";
}

// A key that refers to a partitioned table has a hidden twin for each partition.
Result<void> read_foreign_keys(Link& link, const std::string& oid, TableInfo& table) {
  for (const Record& row : TRY(link.query(R"sql(
    SELECT place, nspname, relname, confupdtype, confdeltype, ours.attname, theirs.attname
    FROM pg_constraint k JOIN pg_class c ON c.oid = confrelid
    JOIN pg_namespace n ON n.oid = relnamespace
    CROSS JOIN generate_subscripts(conkey, 1) place
    JOIN pg_attribute ours ON (ours.attrelid, ours.attnum) = (conrelid, conkey[place])
    JOIN pg_attribute theirs ON (theirs.attrelid, theirs.attnum) = (confrelid, confkey[place])
    WHERE conrelid = $1 AND contype = 'f'
      AND conparentid NOT IN (SELECT oid FROM pg_constraint WHERE conrelid = $1)
    ORDER BY conname, place)sql",
                                          {oid}))) {
    if (row[0] == "1") {
      table.foreign_keys.push_back({.referenced_table = display_name(row[1], row[2]),
                                    .on_update = action_of(row[3]),
                                    .on_delete = action_of(row[4])});
    }
    table.foreign_keys.back().columns.push_back(row[5]);
    table.foreign_keys.back().referenced_columns.push_back(row[6]);
  }
  return {};
}

Result<void> read_triggers(Link& link, const std::string& oid, TableInfo& table) {
  for (const Record& row : TRY(link.query(R"sql(
    SELECT tgname,
           CASE tgtype & 66 WHEN 2 THEN 'BEFORE' WHEN 64 THEN 'INSTEAD OF' ELSE 'AFTER' END,
           concat_ws(' OR ', CASE WHEN tgtype & 4 > 0 THEN 'INSERT' END,
                     CASE WHEN tgtype & 16 > 0 THEN 'UPDATE' END,
                     CASE WHEN tgtype & 8 > 0 THEN 'DELETE' END,
                     CASE WHEN tgtype & 32 > 0 THEN 'TRUNCATE' END),
           pg_get_triggerdef(oid, true)
    FROM pg_trigger WHERE tgrelid = $1 AND NOT tgisinternal ORDER BY tgname)sql",
                                          {oid}))) {
    table.triggers.push_back({row[0], row[1], row[2], row[3]});
  }
  return {};
}

}  // namespace

Result<std::vector<Relation>> list_relations(Link& link) {
  std::vector<Relation> relations;
  for (const Record& row : TRY(link.query(fmt::format(R"sql(
    SELECT c.oid, nspname, relname, CASE relkind WHEN 'v' THEN 'VIEW' WHEN 'f' THEN 'FOREIGN TABLE'
           WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'TABLE' END
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'f', 'v', 'm') AND {})sql",
                                                      kIsUserSchema)))) {
    relations.push_back({row[0], row[1], row[2], display_name(row[1], row[2]), row[3]});
  }
  std::ranges::sort(relations, {}, &Relation::name);
  return relations;
}

const Relation* find_relation(const std::vector<Relation>& relations, std::string_view name) {
  auto found = std::ranges::find(relations, name, &Relation::name);
  if (found == relations.end()) {
    found = std::ranges::find_if(relations, [&](const Relation& relation) {
      return relation.schema == "public" &&
             (name == relation.bare_name || name == "public." + relation.name);
    });
  }
  return found == relations.end() ? nullptr : &*found;
}

Result<TableInfo> describe_relation(Link& link, const Relation& relation) {
  TableInfo table{.name = relation.name,
                  .type = relation.keyword.ends_with("VIEW") ? "view" : "table"};
  table.definition = TRY(read_definition(link, relation.oid));
  for (const auto read : {read_columns, read_indexes, read_foreign_keys, read_triggers}) {
    TRY(read(link, relation.oid, table));
  }
  return table;
}

}  // namespace agents::engines::postgres
