#include "engines/sqlite/schema/tables.hpp"

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/schema/metadata.hpp"

namespace agents::engines::sqlite {
namespace {

constexpr std::string_view kUsersObjects =
    " FROM main.sqlite_schema WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite\\_%' ESCAPE '\\'"
    " AND NOT (type = 'table' AND name IN"
    "   (SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'shadow'))";
constexpr std::string_view kTableNamed =
    " FROM main.sqlite_schema WHERE type IN ('table', 'view') AND name = ? COLLATE NOCASE";

}  // namespace

Result<std::vector<sql::SchemaObject>> read_schema(const sqlite_api::Database& database) {
  std::vector<sql::SchemaObject> objects;
  TRY(database.for_each(
      "SELECT type, name, sql, iif(type IN ('index', 'trigger'), tbl_name, '')" +
          std::string(kUsersObjects) +
          " ORDER BY instr('table view index trigger', type), iif(type = 'view', rowid, 0), name",
      {}, [&](const auto& row) {
        objects.push_back({row.text(0), row.text(1), row.text(2), row.text(3)});
      }));
  // A trigger names its table as it was typed.
  std::map<std::string, std::string> spellings;
  for (sql::SchemaObject& object : objects) {
    if (object.table.empty()) spellings[to_lower(object.name)] = object.name;
    const auto spelling = spellings.find(to_lower(object.table));
    if (spelling != spellings.end()) object.table = spelling->second;
  }
  return objects;
}

Result<std::vector<std::string>> read_table_names(const sqlite_api::Database& database) {
  std::vector<std::string> names;
  TRY(database.for_each(
      "SELECT name" + std::string(kUsersObjects) + " AND type IN ('table', 'view')", {},
      [&](const auto& row) { names.push_back(row.text(0)); }));
  std::ranges::sort(names);
  return names;
}

Result<std::string> table_type(const sqlite_api::Database& database, std::string_view name) {
  return database.text("SELECT type" + std::string(kTableNamed), {name});
}

Result<TableInfo> describe_columns(const sqlite_api::Database& database, const std::string& name) {
  TableInfo table{.name = name};
  table.columns = TRY(make_metadata(database)->columns({"main", "main"}, name));
  table.primary_key = TRY(read_primary_key(database, "main", name));
  return table;
}

Result<TableInfo> describe_table(const sqlite_api::Database& database, std::string_view name) {
  TableInfo table;
  TRY(database.for_each(
      "SELECT name, type, sql" + std::string(kTableNamed), {name}, [&](const auto& row) {
        table = {.name = row.text(0), .type = row.text(1), .definition = row.text(2)};
      }));
  if (table.type.empty()) return sql::no_such_table(name, TRY(read_table_names(database)));
  const auto described = make_metadata(database)->describe({"main", "main"}, table.name, table);
  if (!described && described.error().code != ErrorCode::kEngine) return Failure(described.error());
  if (!described) table.problem = described.error().message;
  std::erase_if(table.indexes,
                [](const IndexInfo& index) { return index.primary && index.name == kRowidIndex; });
  return table;
}

}  // namespace agents::engines::sqlite
