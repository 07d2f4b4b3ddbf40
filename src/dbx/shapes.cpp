#include "dbx/shapes.hpp"

#include <algorithm>
#include <functional>

#include "base/json_writer.hpp"
#include "base/text.hpp"

namespace agents::dbx {
namespace {

namespace meta = sql::meta;

// An array of objects, each with its `name` and whatever `write` adds.
template <class Items, class Write>
std::string named_objects(const Items& items, Write write) {
  const auto write_object = [&](JsonWriter& json, const auto& item) {
    write(json.begin_object().key("name").text(item.name), item);
    json.end_object();
  };
  return JsonWriter().array(items, write_object).take();
}

template <class Item>
std::vector<Item> by_name(std::vector<Item> items) {
  std::ranges::stable_sort(items, {}, &Item::name);
  return items;
}

// The host reads it into 32 bits.
Value size_of(std::optional<std::int64_t> size) {
  return size ? Value(std::clamp<std::int64_t>(*size, INT32_MIN, INT32_MAX)) : Value();
}

std::string extra_of(const ColumnInfo& column) {
  if (!column.extra.empty()) return column.extra;
  if (column.auto_increment) return "auto_increment";
  return column.generated ? "generated" : "";
}

void write_target(JsonWriter& json, const ForeignKeyInfo& key) {
  json.key("ref_schema").text_or_null(key.referenced_schema);
  json.key("ref_table").text(key.referenced_table);
  json.key("on_update").text_or_null(key.on_update).key("on_delete").text_or_null(key.on_delete);
}

}  // namespace

std::string to_json(std::vector<meta::Database> databases) {
  return named_objects(by_name(std::move(databases)), [](JsonWriter& json, const auto& database) {
    json.key("comment").text_or_null(database.comment);
    json.key("default_charset").text_or_null(database.character_set);
    json.key("default_collation").text_or_null(database.collation);
  });
}

std::string to_json(const std::vector<ColumnInfo>& columns) {
  return named_objects(columns, [](JsonWriter& json, const ColumnInfo& column) {
    json.key("data_type").text(column.type).key("is_nullable").boolean(column.nullable);
    json.key("is_primary_key").boolean(column.primary_key);
    json.key("column_default").text_or_null(column.default_value.value_or(""));
    json.key("extra").text_or_null(extra_of(column)).key("comment").text_or_null(column.comment);
    json.key("numeric_precision").cell(size_of(column.precision));
    json.key("numeric_scale").cell(size_of(column.scale));
    json.key("character_maximum_length").cell(size_of(column.length));
    json.key("character_set").text_or_null(column.character_set);
    json.key("collation").text_or_null(column.collation);
  });
}

std::string to_json(std::vector<IndexInfo> indexes) {
  return named_objects(by_name(std::move(indexes)), [](JsonWriter& json, const IndexInfo& index) {
    json.key("columns").texts(index.columns).key("is_unique").boolean(index.unique);
    json.key("is_primary").boolean(index.primary).key("filter").text_or_null(index.filter);
    json.key("index_type").text_or_null(index.type).key("comment").text_or_null(index.comment);
    if (!index.included_columns.empty()) json.key("included_columns").texts(index.included_columns);
    if (index.expressions.size() != index.columns.size()) return;
    json.key("key_is_expression").array(index.expressions, std::mem_fn(&JsonWriter::boolean));
  });
}

std::string to_json(std::vector<ForeignKeyInfo> keys) {
  JsonWriter json;
  json.begin_array();
  for (ForeignKeyInfo& key : by_name(std::move(keys))) {
    key.referenced_columns.resize(key.columns.size());  // Its table may be missing.
    for (std::size_t i = 0; i < key.columns.size(); ++i) {
      json.begin_object().key("name").text(key.name).key("column").text(key.columns[i]);
      write_target(json.key("ref_column").text(key.referenced_columns[i]), key);
      json.end_object();
    }
  }
  return json.end_array().take();
}

std::string to_json(std::vector<TriggerInfo> triggers) {
  return named_objects(by_name(std::move(triggers)), [](JsonWriter& json, const auto& trigger) {
    json.key("event")
        .text(replace_all(trigger.event, " OR ", ","))
        .key("timing")
        .text(trigger.timing);
    json.key("statement").text_or_null(trigger.definition);
  });
}

std::string to_json(std::vector<meta::Constraint> constraints,
                    const std::vector<ForeignKeyInfo>& keys) {
  return named_objects(by_name(std::move(constraints)), [&](JsonWriter& json, const auto& each) {
    json.key("constraint_type").text(each.type).key("definition").text(each.definition);
    json.key("columns").texts(each.columns).key("deferrable").boolean(each.deferrable);
    json.key("initially_deferred").boolean(each.initially_deferred);
    json.key("enabled").boolean(true).key("valid").boolean(each.valid);
    const auto key = std::ranges::find(keys, each.name, &ForeignKeyInfo::name);
    if (each.type != "FOREIGN KEY" || key == keys.end()) return;
    write_target(json.key("ref_columns").texts(key->referenced_columns), *key);
  });
}

std::string to_json(std::span<const meta::Object> objects, std::string_view schema,
                    std::string_view type_field) {
  return named_objects(objects, [&](JsonWriter& json, const meta::Object& object) {
    json.key(type_field).text(object.type).key("schema").text_or_null(schema);
    json.key("comment").text_or_null(object.comment);
    if (!object.has_columns()) json.key("signature").text(object.signature);
  });
}

std::string to_json(std::vector<std::string> names) {
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return JsonWriter().texts(names).take();
}

}  // namespace agents::dbx
