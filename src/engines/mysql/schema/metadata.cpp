#include "engines/mysql/schema/metadata.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "engines/mysql/schema/definitions.hpp"
#include "sql/secrets.hpp"

namespace agents::engines::mysql {
namespace {

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

Result<std::vector<TriggerInfo>> read_triggers(Link& link, std::string_view table) {
  std::vector<TriggerInfo> triggers;
  for (const Record& row : TRY(link.records(
           "SELECT trigger_name, action_timing, event_manipulation FROM information_schema.triggers"
           " WHERE event_object_schema = DATABASE() AND event_object_table = " +
           text_literal(table) + " ORDER BY trigger_name"))) {
    Definition trigger{ObjectType::kTrigger, row[0]};
    TRY(show(link, trigger));
    triggers.push_back({row[0], row[1], row[2], std::move(trigger.text)});
  }
  return triggers;
}

}  // namespace

// MariaDB gives an expression. MySQL gives a constant's bare value, and flags an expression.
std::optional<std::string> default_expression(const Product& product, std::string_view data_type,
                                              const std::string& given, std::string_view extra) {
  if (product.mariadb) return given == "NULL" ? std::nullopt : std::optional(given);
  if (contains(extra, "DEFAULT_GENERATED")) return replace_all(given, "\\'", "'");
  const bool bare = sql::Token{.text = data_type}.is_one_of(
      "tinyint smallint mediumint int bigint decimal float double year bit binary varbinary");
  if (bare && !given.empty()) return given;
  return "'" + replace_all(replace_all(given, "\\", "\\\\"), "'", "''") + "'";
}

Result<std::vector<ColumnDetails>> read_columns(Link& link, std::string_view table) {
  std::vector<ColumnDetails> columns;
  for (const Record& row : TRY(link.records(
           "SELECT column_name, column_type, is_nullable, extra, data_type, character_set_name,"
           " column_default IS NOT NULL, column_default FROM information_schema.columns"
           " WHERE table_schema = DATABASE() AND table_name = " +
           text_literal(table) + " ORDER BY ordinal_position"))) {
    const std::string& extra = row[3];
    ColumnInfo column{
        .name = row[0],
        .type = row[1],
        .nullable = row[2] == "YES",
        .auto_increment = contains(extra, "auto_increment"),
        .generated = contains(extra, "VIRTUAL GENERATED") || contains(extra, "STORED GENERATED")};
    if (row[6] == "1")
      column.default_value = default_expression(link.product(), row[4], row[7], extra);
    columns.push_back({std::move(column), row[4], row[5]});
  }
  return columns;
}

Result<std::vector<IndexInfo>> read_indexes(Link& link, std::string_view table) {
  std::vector<IndexInfo> indexes;
  // Only MySQL has indexes on expressions.
  for (const Record& row : TRY(link.records(
           "SELECT index_name, non_unique, column_name /*!80013 , expression */"
           " FROM information_schema.statistics WHERE table_schema = DATABASE() AND table_name = " +
           text_literal(table) + " ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index"))) {
    if (indexes.empty() || indexes.back().name != row[0]) {
      indexes.push_back({.name = row[0], .unique = row[1] == "0", .primary = row[0] == "PRIMARY"});
    }
    indexes.back().columns.push_back(row[2].empty() ? row.back() : row[2]);
  }
  return indexes;
}

Result<std::vector<ForeignKeyInfo>> read_foreign_keys(Link& link, std::string_view table) {
  std::vector<ForeignKeyInfo> keys;
  for (const Record& row : TRY(link.records(fmt::format(
           "SELECT k.ordinal_position, k.column_name, k.referenced_column_name,"
           " IF(k.referenced_table_schema = k.table_schema, '', k.referenced_table_schema),"
           " k.referenced_table_name, r.update_rule, r.delete_rule"
           " FROM information_schema.key_column_usage AS k"
           " LEFT JOIN information_schema.referential_constraints AS r"
           "  ON r.constraint_name = k.constraint_name AND r.constraint_schema = DATABASE()"
           "  AND r.table_name = {0}"
           " WHERE k.table_schema = DATABASE() AND k.table_name = {0}"
           "  AND k.referenced_table_name IS NOT NULL ORDER BY k.constraint_name, "
           "k.ordinal_position",
           text_literal(table))))) {
    if (keys.empty() || row[0] == "1") {
      keys.push_back({.referenced_table = row[3].empty() ? row[4] : row[3] + "." + row[4],
                      .on_update = row[5],
                      .on_delete = row[6]});
    }
    keys.back().columns.push_back(row[1]);
    keys.back().referenced_columns.push_back(row[2]);
  }
  return keys;
}

Result<std::vector<sql::SchemaObject>> read_schema(Link& link) {
  std::vector<sql::SchemaObject> objects;
  for (Definition& object : TRY(read_definitions(link))) {
    if (object.text.empty()) {
      object.text = "-- " + printable(object.label()) + " is hidden from this login";
    }
    if (object.is_table()) object.text = sql::mask_secrets(object.text, kDialect);
    objects.push_back({std::string(keyword_of(object.type)), object.name, std::move(object.text)});
  }
  return objects;
}

Result<std::vector<std::string>> read_table_names(Link& link) {
  std::vector<std::string> names;
  for (Definition& relation : TRY(list_relations(link))) {
    if (relation.type != ObjectType::kSequence) names.push_back(std::move(relation.name));
  }
  return names;
}

Result<TableInfo> describe_table(Link& link, std::string_view name) {
  std::vector<Definition> found = TRY(list_relations(link, name));
  if (found.size() != 1 || found.front().type == ObjectType::kSequence) {
    return fail(ErrorCode::kNotFound, "there is no table or view " + quote(name), {},
                did_you_mean(name, TRY(read_table_names(link)), "see: agents resource ls"));
  }
  Definition& relation = found.front();
  TRY(show(link, relation));
  TableInfo table{.name = relation.name,
                  .type = std::string(keyword_of(relation.type)),
                  .definition = relation.text};
  if (relation.broken) {
    table.problem = "it refers to a table, column or function that is gone";
    return table;
  }
  for (const ColumnInfo& column : TRY(read_columns(link, table.name)))
    table.columns.push_back(column);
  table.indexes = TRY(read_indexes(link, table.name));
  if (!table.indexes.empty() && table.indexes[0].primary)
    table.primary_key = table.indexes[0].columns;
  table.foreign_keys = TRY(read_foreign_keys(link, table.name));
  table.triggers = TRY(read_triggers(link, table.name));
  return table;
}

}  // namespace agents::engines::mysql
