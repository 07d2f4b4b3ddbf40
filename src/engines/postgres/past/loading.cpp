#include "engines/postgres/past/loading.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/settings.hpp"
#include "engines/postgres/merge/script_rows.hpp"
#include "engines/postgres/past/definitions.hpp"
#include "engines/postgres/sql/values.hpp"

namespace agents::engines::postgres {
namespace {

// Statements that lift what could refuse the rows of the table $1, and others that put it back. A
// partitioned table can have no foreign key that is NOT VALID, so its partitions get that.
constexpr const char* kLoadObstacles = R"sql(
  WITH obstacle AS (
    SELECT conname, conrelid, contype,
      CASE contypid WHEN 0 THEN 'TABLE ' || conrelid::regclass ELSE 'DOMAIN ' || contypid::regtype END
        AS owner,
      pg_get_constraintdef(oid) || CASE WHEN convalidated THEN ' NOT VALID' ELSE '' END AS text
    FROM pg_constraint WHERE conparentid = 0 AND CASE contype
      WHEN 'f' THEN ARRAY[conrelid, confrelid] &&
        ($1::regclass::oid || ARRAY(SELECT relid::oid FROM pg_partition_ancestors($1::regclass)))
      ELSE NOT convalidated AND coninhcount = 0 END)
  SELECT format('ALTER %s DROP CONSTRAINT %I;', owner, conname),
    CASE WHEN contype = 'f' AND relkind = 'p' THEN (
      SELECT string_agg(format('ALTER TABLE %s ADD CONSTRAINT %I %s;', relid, conname, text), '')
      FROM pg_partition_tree(conrelid) WHERE isleaf)
    ELSE format('ALTER %s ADD CONSTRAINT %I %s;', owner, conname, text) END
  FROM obstacle LEFT JOIN pg_class c ON c.oid = conrelid
  UNION ALL
  SELECT format('ALTER TABLE %s NO FORCE ROW LEVEL SECURITY;', oid::regclass),
    format('ALTER TABLE %s FORCE ROW LEVEL SECURITY;', oid::regclass)
  FROM pg_class WHERE oid = $1::regclass AND relforcerowsecurity)sql";

// Indexes and generated columns run users' functions on the rows.
Result<void> copy_into(Link& link, const std::string& sql_name, const rows::Table& table,
                       std::vector<std::string> options, const Job& job) {
  return as_the_user(link, [&]() -> Result<void> {
    TRY(link.copy_in(copy_statement(table, sql_name, std::move(options)),
                     [&](const ByteSink& sink) { return write_copy_data(table, sink, job); }));
    return {};
  });
}

// `fill` runs while nothing could refuse a row of the table that it once had.
Result<void> past_obstacles(Link& link, const std::string& sql_name,
                            const std::function<Result<void>()>& fill) {
  const Records obstacles = TRY(link.query(kLoadObstacles, {sql_name}));
  for (const Record& obstacle : obstacles) TRY(link.run(obstacle[0]));
  TRY(fill());
  std::string statements;
  for (const Record& obstacle : obstacles) statements += obstacle[1];
  return on_the_users_path(link, [&] { return link.run(statements + "ANALYZE " + sql_name); });
}

Result<void> load_relation(Link& link, const Version& state, const rows::Table& table,
                           const Job& job) {
  const std::string name = sql_name_of(table.name, state.entries);
  const Item* item = state.entries.relation(table.name);
  if (item == nullptr) {  // An extension's, which the login may not own.
    TRY(link.run("DELETE FROM ONLY " + name));
    return copy_into(link, name, table, {}, job);
  }
  const auto fill_table = [&]() -> Result<void> {
    TRY(link.run(fmt::format("ALTER TABLE {0} DISABLE TRIGGER USER; TRUNCATE ONLY {0}", name)));
    return copy_into(link, name, table, {"FREEZE"}, job);
  };
  const auto fill_view = [&]() -> Result<void> {
    const std::string stored = "agents_past.stored";
    TRY(link.run(fmt::format("CREATE UNLOGGED TABLE {} (LIKE {})", stored, name)));
    TRY(copy_into(link, stored, table, {}, job));
    return as_the_user(link, [&] {
      return link.run(fmt::format("{} REFRESH MATERIALIZED VIEW {}; {} DROP TABLE {}",
                                  feed_definition(item->entry, "TABLE " + stored), name,
                                  feed_definition(item->entry), stored));
    });
  };
  return item->entry.type == "TABLE" ? past_obstacles(link, name, fill_table)
                                     : past_obstacles(link, name, fill_view);
}

// Either of their two tables stands for both.
Result<void> load_large_objects(Link& link, const rows::Snapshot& state, const Job& job) {
  const auto for_each = [&](std::string_view name, std::string_view statement) -> Result<void> {
    const auto run = [&](std::string_view line) {
      const std::vector<std::string_view> fields = split(line, '\t');
      return link.run(fmt::format(fmt::runtime(statement), fields.at(0), fields.at(1),
                                  constant_of(fields.at(2), {})));
    };
    for (const rows::Piece& piece : state.table(name)->pieces)
      TRY(rows::read_piece(piece, run, job));
    return {};
  };
  TRY(link.run("SELECT count(lo_unlink(oid)) FROM pg_largeobject_metadata"));
  TRY(for_each(LargeObjects::kList, "SELECT lo_truncate64(lo_open(lo_create({0}), 131072), {1})"));
  return for_each(LargeObjects::kBlocks, "SELECT lo_put({0}, {1}, {2})");
}

Result<void> load_named(Link& link, const Version& state, const std::string& name, const Job& job) {
  if (const rows::Table* table = state.snapshot.table(name)) {
    return LargeObjects::is_part(*table) ? load_large_objects(link, state.snapshot, job)
                                         : load_relation(link, state, *table, job);
  }
  const Position position = Position::of(state.snapshot.counter(name)->value);
  return link.run(fmt::format("SELECT setval({}, {}, {})",
                              string_constant(sql_name_of(name, state.entries)), position.number,
                              position.is_called));
}

}  // namespace

Result<void> load_rows(Link& link, const Version& state, const std::string& name, const Job& job) {
  TRY(link.run("BEGIN ISOLATION LEVEL READ COMMITTED;" + writable_settings(link)));
  TRY(load_named(link, state, name, job));
  return link.run("SET LOCAL synchronous_commit = local; COMMIT");
}

}  // namespace agents::engines::postgres
