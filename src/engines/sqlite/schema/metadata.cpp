#include "engines/sqlite/schema/metadata.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/schema/ddl.hpp"

namespace agents::engines::sqlite {
namespace {

constexpr std::string_view kUsersObjects =
    " FROM main.sqlite_schema WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\'"
    " AND NOT (type = 'table' AND name IN"
    "   (SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'shadow'))";
constexpr std::string_view kTableNamed =
    " FROM main.sqlite_schema WHERE type IN ('table', 'view') AND name = ? COLLATE NOCASE";

Result<std::vector<std::string>> first_column(const sqlite_api::Database& database,
                                              std::string_view sql,
                                              sqlite_api::Parameters parameters = {}) {
  std::vector<std::string> values;
  TRY(database.for_each(sql, parameters, [&](const auto& row) { values.push_back(row.text(0)); }));
  return values;
}

Result<std::vector<std::string>> primary_key_of(const sqlite_api::Database& database,
                                                std::string_view table) {
  return first_column(
      database, "SELECT name FROM pragma_table_info(?, 'main') WHERE pk > 0 ORDER BY pk", {table});
}

// A sole key column without an index of its own is the rowid: never NULL, and numbered by itself.
Result<void> mark_rowid_alias(const sqlite_api::Database& database, TableInfo& table) {
  if (table.primary_key.size() != 1 ||
      TRY(database.integer("SELECT count(*) FROM pragma_index_list(?, 'main') WHERE origin = 'pk'",
                           {table.name})) > 0) {
    return {};
  }
  for (ColumnInfo& column : table.columns) {
    if (column.name != table.primary_key.front()) continue;
    column.nullable = false;
    column.auto_increment = true;
  }
  return {};
}

Result<void> read_columns(const sqlite_api::Database& database, TableInfo& table) {
  // `hidden` is 1 for a virtual table's own columns, and 2 or 3 for generated ones.
  TRY(database.for_each(
      "SELECT name, type, \"notnull\", dflt_value, hidden FROM pragma_table_xinfo(?, 'main')"
      " WHERE hidden <> 1 ORDER BY cid",
      {table.name}, [&](const sqlite_api::Statement& row) {
        table.columns.push_back(
            {.name = row.text(0),
             .type = row.text(1),
             .nullable = row.integer(2) == 0,
             .default_value = row.is_null(3) ? std::nullopt : std::optional(row.text(3)),
             .generated = row.integer(4) != 0});
      }));
  table.primary_key = TRY(primary_key_of(database, table.name));
  return mark_rowid_alias(database, table);
}

Result<void> read_indexes(const sqlite_api::Database& database, TableInfo& table) {
  auto row = TRY(database.prepare(
      "SELECT i.name, i.\"unique\", i.origin = 'pk', s.sql FROM pragma_index_list(?, 'main') AS i"
      " LEFT JOIN main.sqlite_schema AS s ON s.type = 'index' AND s.name = i.name ORDER BY i.name",
      {table.name}));
  while (TRY(row.step())) {
    IndexDefinition written = parse_index(row.view(3));
    IndexInfo index{.name = row.text(0),
                    .unique = row.integer(1) != 0,
                    .primary = row.integer(2) != 0,
                    .filter = std::move(written.filter)};
    TRY(database.for_each("SELECT name FROM pragma_index_info(?, 'main') ORDER BY seqno",
                          {index.name}, [&](const sqlite_api::Statement& part) {
                            const std::size_t at = index.columns.size();
                            const bool expression = part.is_null(0) && at < written.parts.size();
                            index.columns.push_back(expression ? written.parts[at] : part.text(0));
                          }));
    table.indexes.push_back(std::move(index));
  }
  return {};
}

Result<void> read_foreign_keys(const sqlite_api::Database& database, TableInfo& table) {
  // SQLite numbers the keys from the last one declared.
  TRY(
      database.for_each("SELECT seq, \"table\", \"from\", \"to\", on_update, on_delete"
                        " FROM pragma_foreign_key_list(?, 'main') ORDER BY id DESC, seq",
                        {table.name}, [&](const sqlite_api::Statement& row) {
                          if (row.integer(0) == 0) {
                            table.foreign_keys.push_back({.referenced_table = row.text(1),
                                                          .on_update = row.text(4),
                                                          .on_delete = row.text(5)});
                          }
                          table.foreign_keys.back().columns.push_back(row.text(2));
                          if (!row.is_null(3)) {
                            table.foreign_keys.back().referenced_columns.push_back(row.text(3));
                          }
                        }));
  for (ForeignKeyInfo& key : table.foreign_keys) {
    std::string name =
        TRY(database.text("SELECT name" + std::string(kTableNamed), {key.referenced_table}));
    if (!name.empty()) key.referenced_table = std::move(name);
    if (key.referenced_columns.empty()) {
      key.referenced_columns = TRY(primary_key_of(database, key.referenced_table));
    }
  }
  return {};
}

Result<void> read_triggers(const sqlite_api::Database& database, TableInfo& table) {
  return database.for_each(
      "SELECT name, sql FROM main.sqlite_schema"
      " WHERE type = 'trigger' AND tbl_name = ? COLLATE NOCASE ORDER BY name",
      {table.name}, [&](const sqlite_api::Statement& row) {
        table.triggers.push_back(parse_trigger(row.text(0), row.text(1)));
      });
}

}  // namespace

Result<std::vector<sql::SchemaObject>> read_schema(const sqlite_api::Database& database) {
  std::vector<sql::SchemaObject> objects;
  TRY(database.for_each(
      "SELECT type, name, sql" + std::string(kUsersObjects) +
          " ORDER BY instr('table view index trigger', type), iif(type = 'view', rowid, 0), name",
      {}, [&](const auto& row) { objects.push_back({row.text(0), row.text(1), row.text(2)}); }));
  return objects;
}

Result<std::vector<std::string>> read_table_names(const sqlite_api::Database& database) {
  std::vector<std::string> names = TRY(first_column(
      database, "SELECT name" + std::string(kUsersObjects) + " AND type IN ('table', 'view')"));
  std::ranges::sort(names);
  return names;
}

Result<std::string> table_type(const sqlite_api::Database& database, std::string_view name) {
  return database.text("SELECT type" + std::string(kTableNamed), {name});
}

Result<TableInfo> describe_columns(const sqlite_api::Database& database, const std::string& name) {
  TableInfo table{.name = name};
  TRY(read_columns(database, table));
  return table;
}

Result<TableInfo> describe_table(const sqlite_api::Database& database, std::string_view name) {
  TableInfo table;
  TRY(database.for_each(
      "SELECT name, type, sql" + std::string(kTableNamed), {name}, [&](const auto& row) {
        table = {.name = row.text(0), .type = row.text(1), .definition = row.text(2)};
      }));
  if (table.type.empty()) {
    return fail(ErrorCode::kNotFound, "there is no table or view " + quote(name), {},
                did_you_mean(name, TRY(read_table_names(database)), "see: agents resource ls"));
  }
  TRY(read_triggers(database, table));
  if (const auto columns = read_columns(database, table); !columns) {
    if (columns.error().code != ErrorCode::kEngine) return Failure(columns.error());
    table.problem = columns.error().message;
    return table;
  }
  TRY(read_indexes(database, table));
  TRY(read_foreign_keys(database, table));
  return table;
}

}  // namespace agents::engines::sqlite
