#include "engines/mysql/schema/tables.hpp"

#include "base/errors.hpp"
#include "base/unicode.hpp"
#include "engines/mysql/schema/definitions.hpp"
#include "engines/mysql/schema/metadata.hpp"
#include "sql/secrets.hpp"

namespace agents::engines::mysql {

Result<std::vector<sql::SchemaObject>> read_schema(Link& link) {
  return read_definitions(link).map(schema_of);
}

std::vector<sql::SchemaObject> schema_of(std::vector<Definition> definitions) {
  std::vector<sql::SchemaObject> objects;
  objects.reserve(definitions.size());
  for (Definition& object : definitions) {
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
    return sql::no_such_table(name, TRY(read_table_names(link)));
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
  TRY(make_metadata(link)->describe({}, relation.name, table));
  for (TriggerInfo& trigger : table.triggers) {  // The catalog has only its body.
    Definition whole{ObjectType::kTrigger, trigger.name};
    TRY(show(link, whole));
    trigger.definition = std::move(whole.text);
  }
  return table;
}

}  // namespace agents::engines::mysql
