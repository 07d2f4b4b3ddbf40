#include "drivers/dbx_client/metadata.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "sql/lexer.hpp"

namespace agents::drivers::dbx_client {
namespace {

using rpc::Json;
using sql::Scope;
namespace meta = sql::meta;

std::string text_of(const Json& value) {
  return std::string(value.text().value_or(""));
}

bool is_set(const Json& value) {
  return value.boolean().value_or(false);
}

Params naming(const Scope& scope, std::string_view table = {}) {
  return [&scope, table](JsonWriter& json) {
    json.key("database").text(scope.database).key("schema").text(scope.schema);
    if (!table.empty()) json.key("table").text(table);
  };
}

}  // namespace

Result<std::vector<Json>> AgentMetadata::list(std::string_view method, const Scope& scope,
                                              std::string_view table,
                                              std::initializer_list<std::string_view> required) {
  const auto reply = agent_.call(method, naming(scope, table));
  // A table is worth showing even if the agent knows no more than its columns.
  if (!reply && reply.error().code == ErrorCode::kUnsupported && !table.empty() &&
      method != "get_columns") {
    return {};
  }
  if (!TRY(reply).is_array()) return malformed(method, "is not a list");
  std::vector<Json> entries = reply->items();
  for (const std::string_view member : required) {
    if (!std::ranges::all_of(entries, [&](const Json& each) { return !!each[member].text(); })) {
      return malformed(method, fmt::format("has an entry without '{}'", member));
    }
  }
  return entries;
}

Result<Scope> AgentMetadata::resolve(const Scope& scope) {
  return Scope{scope.database.empty() ? current_.database : scope.database,
               scope.schema.empty() ? current_.schema : scope.schema};
}

Result<std::vector<meta::Database>> AgentMetadata::databases() {
  std::vector<meta::Database> found;
  for (const Json& entry : TRY(list("list_databases", current_, {}, {"name"}))) {
    found.push_back({.name = text_of(entry["name"])});
  }
  return found;
}

Result<std::vector<meta::Schema>> AgentMetadata::schemas(const Scope& scope) {
  std::vector<meta::Schema> found;
  for (const Json& entry : TRY(list("list_schemas", scope, {}, {}))) {
    found.push_back({.name = text_of(entry)});
  }
  return found;
}

Result<std::vector<meta::Object>> AgentMetadata::tables(const Scope& scope) {
  std::vector<meta::Object> found;
  for (const Json& entry : TRY(list("list_tables", scope, {}, {"name", "table_type"}))) {
    meta::Object table{.name = text_of(entry["name"]),
                       .type = sql::normalized_type(text_of(entry["table_type"]))};
    if (table.type != "VIEW" && table.type != "MATERIALIZED_VIEW") table.type = "TABLE";
    found.push_back(std::move(table));
  }
  return found;
}

Result<std::vector<ColumnInfo>> AgentMetadata::columns(const Scope& scope, std::string_view table) {
  std::vector<ColumnInfo> found;
  for (const Json& entry : TRY(list("get_columns", scope, table, {"name", "data_type"}))) {
    const std::string extra = text_of(entry["extra"]);
    found.push_back({.name = text_of(entry["name"]),
                     .type = text_of(entry["data_type"]),
                     .nullable = entry["is_nullable"].boolean().value_or(true),
                     .default_value = sql::default_from(text_of(entry["column_default"])),
                     .auto_increment = contains(extra, "auto_increment"),
                     .primary_key = is_set(entry["is_primary_key"]),
                     .extra = extra});
  }
  return found;
}

Result<std::vector<IndexInfo>> AgentMetadata::indexes(const Scope& scope, std::string_view table) {
  std::vector<IndexInfo> found;
  for (const Json& entry : TRY(list("list_indexes", scope, table, {"name"}))) {
    IndexInfo index{.name = text_of(entry["name"]),
                    .unique = is_set(entry["is_unique"]),
                    .primary = is_set(entry["is_primary"]),
                    .filter = text_of(entry["filter"])};
    std::ranges::transform(entry["columns"].items(), std::back_inserter(index.columns), text_of);
    std::ranges::transform(entry["key_is_expression"].items(),
                           std::back_inserter(index.expressions), is_set);
    found.push_back(std::move(index));
  }
  return found;
}

// The agent gives one entry for each pair of columns.
Result<std::vector<ForeignKeyInfo>> AgentMetadata::foreign_keys(const Scope& scope,
                                                                std::string_view table) {
  std::vector<ForeignKeyInfo> found;
  for (const Json& entry : TRY(list("list_foreign_keys", scope, table,
                                    {"name", "column", "ref_table", "ref_column"}))) {
    const std::string name = text_of(entry["name"]);
    auto key = name.empty() ? found.end() : std::ranges::find(found, name, &ForeignKeyInfo::name);
    if (key == found.end()) {
      key = found.insert(key, {.referenced_table = text_of(entry["ref_table"]),
                               .on_update = text_of(entry["on_update"]),
                               .on_delete = text_of(entry["on_delete"]),
                               .name = name,
                               .referenced_schema = text_of(entry["ref_schema"])});
      if (scope.schema.empty() && key->referenced_schema == scope.database) {
        key->referenced_schema.clear();
      }
    }
    key->columns.push_back(text_of(entry["column"]));
    key->referenced_columns.push_back(text_of(entry["ref_column"]));
  }
  return found;
}

Result<std::vector<TriggerInfo>> AgentMetadata::triggers(const Scope& scope,
                                                         std::string_view table) {
  std::vector<TriggerInfo> found;
  for (const Json& entry : TRY(list("list_triggers", scope, table, {"name"}))) {
    found.push_back({text_of(entry["name"]), text_of(entry["timing"]),
                     replace_all(text_of(entry["event"]), ",", " OR "),
                     text_of(entry["statement"])});
  }
  return found;
}

Result<std::string> AgentMetadata::table_ddl(const Scope& scope, std::string_view table) {
  const auto reply = agent_.call("get_table_ddl", naming(scope, table));
  if (agent_.is_lost()) return Failure(reply.error());
  std::string ddl(trim(reply ? reply->text().value_or("") : ""));
  if (ddl.empty()) ddl = TRY(Metadata::table_ddl(scope, table));
  return TRY(notes_on(scope, table, ddl)) + ddl;
}

Result<std::string> AgentMetadata::notes_on(const Scope& scope, std::string_view table,
                                            std::string_view ddl) {
  const std::vector<sql::Token> tokens = sql::tokenize(ddl, dialect_);
  const auto shows = [&](std::string_view word) {
    return std::ranges::count(tokens, word, &sql::Token::unquoted) > 0;
  };
  std::vector<std::string> notes;
  for (const IndexInfo& index : TRY(indexes(scope, table))) {
    if (index.primary || shows(index.name)) continue;
    // The name of a constraint's index is made up, and differs between equal databases.
    notes.push_back(fmt::format("{} ({}){}{}", index.unique ? "unique" : "index " + index.name,
                                join(index.columns, ", "), index.filter.empty() ? "" : " WHERE ",
                                index.filter));
  }
  for (const TriggerInfo& trigger : TRY(triggers(scope, table))) {
    if (shows(trigger.name)) continue;
    notes.push_back(fmt::format("trigger {} {} {}{}{}", trigger.name, trigger.timing, trigger.event,
                                trigger.definition.empty() ? "" : ": ", trigger.definition));
  }
  std::ranges::sort(notes);
  for (std::string& note : notes) note = fmt::format("-- {}\n", printable(note));
  return join(notes, "");
}

Result<std::string> AgentMetadata::source(const Scope& scope, const meta::Object& object,
                                          std::string_view /*table*/) {
  const auto reply = agent_.call("get_object_source", [&](JsonWriter& json) {
    naming(scope)(json);
    json.key("name").text(object.name).key("object_type").text(object.type);
  });
  if (agent_.is_lost()) return Failure(reply.error());
  std::string text(trim(reply ? (*reply)["source"].text().value_or("") : ""));
  // Some agents give only a view's query.
  const std::vector<sql::Token> tokens = sql::tokenize(text, dialect_);
  if (tokens.empty() || !tokens.front().is_one_of("SELECT WITH (")) return text;
  return fmt::format("CREATE {} {} AS {}", replace_all(object.type, "_", " "),
                     qualified(scope.schema, object.name), text);
}

}  // namespace agents::drivers::dbx_client
