#include "sql/metadata.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::sql {
namespace {

bool has_expression(const IndexInfo& index) {
  return std::ranges::count(index.expressions, true) > 0;
}

bool is_constraint(const IndexInfo& index) {
  return index.primary || (index.unique && index.filter.empty() && !has_expression(index));
}

}  // namespace

void take_sizes_from_type(ColumnInfo& column) {
  const std::string& type = column.type;
  const std::size_t open = type.find('(');
  if (open == std::string::npos || !type.ends_with(')')) return;
  const std::string base = to_upper(type.substr(0, open));
  const std::vector<std::string_view> sizes =
      split(std::string_view(type).substr(open + 1, type.size() - open - 2), ',');
  const std::optional<std::int64_t> first = parse_integer(trim(sizes.front()));
  if (!first) return;
  if (contains(base, "CHAR") || contains(base, "TEXT") || contains(base, "BINARY")) {
    column.length = first;
  } else if (base.starts_with("DEC") || base.starts_with("NUM")) {
    column.precision = first;
    column.scale = sizes.size() > 1 ? parse_integer(trim(sizes[1])) : 0;
  }
}

std::optional<std::string> default_from(std::string text) {
  return text.empty() ? std::nullopt : std::optional(std::move(text));
}

std::string normalized_type(std::string_view type) {
  const std::string upper = to_upper(trim(type));
  if (contains(upper, "VIEW")) return contains(upper, "MAT") ? "MATERIALIZED_VIEW" : "VIEW";
  if (contains(upper, "TABLE") || contains(upper, "TEMPORARY") || upper == "SYSTEM VERSIONED") {
    return "TABLE";
  }
  return replace_all(upper, " ", "_");
}

Result<std::vector<meta::Object>> Metadata::routines(const Scope& /*scope*/) {
  return {};
}

Result<std::vector<TriggerInfo>> Metadata::triggers(const Scope& /*scope*/,
                                                    std::string_view /*table*/) {
  return {};
}

Result<std::vector<std::string>> Metadata::data_types() {
  return {};
}

Result<std::vector<meta::Constraint>> Metadata::constraints(const Scope& scope,
                                                            std::string_view table) {
  std::vector<meta::Constraint> found;
  for (const IndexInfo& index : TRY(indexes(scope, table))) {
    if (!is_constraint(index)) continue;
    const std::string type = index.primary ? "PRIMARY KEY" : "UNIQUE";
    found.push_back({index.name, type, fmt::format("{} ({})", type, quoted_list(index.columns)),
                     index.columns});
  }
  for (const ForeignKeyInfo& key : TRY(foreign_keys(scope, table))) {
    found.push_back({key.name, "FOREIGN KEY", definition_of(key), key.columns});
  }
  return found;
}

Result<std::string> Metadata::table_ddl(const Scope& scope, std::string_view table) {
  std::vector<std::string> lines;
  std::vector<std::string> key;
  for (const ColumnInfo& column : TRY(columns(scope, table))) {
    lines.push_back(fmt::format("{} {}{}{}{}", dialect_.quote(column.name), column.type,
                                column.default_value ? " DEFAULT " : "",
                                column.default_value.value_or(""),
                                column.nullable ? "" : " NOT NULL"));
    if (column.primary_key) key.push_back(column.name);
  }
  if (lines.empty()) return {};

  const std::string name = qualified(scope.schema, table);
  std::string after;
  std::vector<IndexInfo> all = TRY(indexes(scope, table));
  std::ranges::sort(all, {}, &IndexInfo::name);
  for (const IndexInfo& index : all) {
    if (index.primary) {
      key = index.columns;  // Only the index knows their order.
    } else if (is_constraint(index)) {
      lines.push_back(fmt::format("UNIQUE ({})", quoted_list(index.columns)));
    } else {
      after += fmt::format("\n{};", definition_of(index, name));
    }
  }
  if (!key.empty()) lines.push_back(fmt::format("PRIMARY KEY ({})", quoted_list(key)));
  for (const ForeignKeyInfo& foreign : TRY(foreign_keys(scope, table))) {
    const std::string label =
        foreign.name.empty() ? "" : fmt::format("CONSTRAINT {} ", dialect_.quote(foreign.name));
    lines.push_back(label + definition_of(foreign));
  }
  return fmt::format("CREATE TABLE {} (\n  {}\n);{}", name, join(lines, ",\n  "), after);
}

Result<std::string> Metadata::source(const Scope& /*scope*/, const meta::Object& object,
                                     std::string_view /*table*/) {
  return fail(ErrorCode::kUnsupported,
              "this driver cannot show the source of " + quote(object.name));
}

Result<void> Metadata::describe(const Scope& scope, std::string_view name, TableInfo& table,
                                const TableNamer& namer) {
  table.triggers = TRY(triggers(scope, name));
  std::ranges::sort(table.triggers, {}, &TriggerInfo::name);
  table.columns = TRY(columns(scope, name));
  for (const ColumnInfo& column : table.columns) {
    if (column.primary_key) table.primary_key.push_back(column.name);
  }
  table.indexes = TRY(indexes(scope, name));
  const auto key = std::ranges::find_if(table.indexes, &IndexInfo::primary);
  if (key != table.indexes.end()) table.primary_key = key->columns;  // Only it knows their order.
  table.foreign_keys = TRY(foreign_keys(scope, name));
  for (ForeignKeyInfo& foreign : table.foreign_keys) {
    const std::string schema = std::exchange(foreign.referenced_schema, {});
    if (namer) {
      foreign.referenced_table = namer(schema, foreign.referenced_table);
    } else if (!schema.empty() && schema != scope.schema) {
      foreign.referenced_table.insert(0, schema + ".");
    }
  }
  return {};
}

std::string Metadata::qualified(std::string_view schema, std::string_view name) const {
  return (schema.empty() ? "" : dialect_.quote(schema) + ".") + dialect_.quote(name);
}

std::string Metadata::quoted_list(const std::vector<std::string>& names) const {
  std::vector<std::string> quoted = names;
  for (std::string& name : quoted) name = dialect_.quote(name);
  return join(quoted, ", ");
}

std::string Metadata::definition_of(const ForeignKeyInfo& key) const {
  const auto action = [](std::string_view event, const std::string& rule) {
    return rule.empty() || rule == "NO ACTION" ? "" : fmt::format(" ON {} {}", event, rule);
  };
  return fmt::format("FOREIGN KEY ({}) REFERENCES {} ({}){}{}", quoted_list(key.columns),
                     qualified(key.referenced_schema, key.referenced_table),
                     quoted_list(key.referenced_columns), action("UPDATE", key.on_update),
                     action("DELETE", key.on_delete));
}

std::string Metadata::definition_of(const IndexInfo& index, std::string_view table) const {
  std::vector<std::string> parts = index.columns;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const bool expression = i < index.expressions.size() && index.expressions[i];
    parts[i] = expression ? fmt::format("({})", parts[i]) : dialect_.quote(parts[i]);
  }
  return fmt::format("CREATE {}INDEX {} ON {} ({}){}{}", index.unique ? "UNIQUE " : "",
                     dialect_.quote(index.name), table, join(parts, ", "),
                     index.filter.empty() ? "" : " WHERE ", index.filter);
}

}  // namespace agents::sql
