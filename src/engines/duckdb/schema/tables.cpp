#include "engines/duckdb/schema/tables.hpp"

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "engines/duckdb/schema/ddl.hpp"
#include "sql/metadata.hpp"
#include "sql/records.hpp"

namespace agents::engines::duckdb {
namespace {

// Fills in what the catalog knows about tables beyond their names.
class Describer {
 public:
  // With `only`, which is one of the tables, it passes over the others.
  Describer(const Catalog& catalog, std::vector<Table>& tables, const Table* only = nullptr)
      : catalog_(catalog), only_(only) {
    for (Table& table : tables) tables_[{table.schema, to_lower(table.name)}] = &table;
  }

  Result<void> run() {
    if (only_ == nullptr) TRY(name_enums());
    TRY(for_each("columns",
                 "column_name, data_type, is_nullable, column_default, comment, numeric_precision, "
                 "numeric_scale",
                 "AND column_name IS NOT NULL ORDER BY column_index", &Describer::add_column));
    // One row for each column of a constraint.
    TRY(for_each(
        "constraints",
        "constraint_type, constraint_name, generate_subscripts(constraint_column_names, 1),"
        " unnest(constraint_column_names), referenced_table,"
        " unnest(referenced_column_names)",
        "AND constraint_type IN ('PRIMARY KEY', 'UNIQUE', 'FOREIGN KEY')",
        &Describer::add_key_column));
    TRY(for_each("indexes", "index_name, is_unique, sql, comment", "", &Describer::add_index));
    for (const auto& [name, table] : tables_) {
      if (only_ == nullptr || table == only_) finish(table->info);
    }
    return {};
  }

 private:
  using Fields = std::span<const Value>;

  Result<void> for_each(std::string_view kind, const std::string& fields, std::string_view more,
                        void (Describer::*add)(Table&, Fields)) {
    std::string condition(more);
    if (only_ != nullptr) {
      condition = fmt::format("AND schema_name = {} AND lower(table_name) = lower({}) {}",
                              literal(only_->schema), literal(only_->name), more);
    }
    for (const Row& row :
         TRY(catalog_.list(kind, "schema_name, table_name, " + fields, condition))) {
      if (Table* table = find(text_in(row[0]), text_in(row[1]))) {
        (this->*add)(*table, Fields(row).subspan(2));
      }
    }
    return {};
  }

  Table* find(const std::string& schema, const std::string& name) const {
    const auto found = tables_.find({schema, to_lower(name)});
    return found == tables_.end() ? nullptr : found->second;
  }

  // A column keeps only an enum's labels, so it gets the name of the one type that has them.
  Result<void> name_enums() {
    for (const Row& row : TRY(catalog_.list("types", "schema_name, type_name",
                                            "AND NOT internal AND logical_type = 'ENUM'"))) {
      const std::string schema = text_in(row[0]);
      const std::string name = text_in(row[1]);
      const auto [entry, is_new] =
          enum_names_.emplace(TRY(type_behind(catalog_, schema, name)), display_name(schema, name));
      if (!is_new) entry->second = entry->first;
    }
    return {};
  }

  void add_column(Table& table, Fields fields) {
    const sql::Record text = sql::to_record({fields.begin(), fields.end()});
    ColumnInfo column{.name = text[0],
                      .type = text[1],
                      .nullable = sql::is_true(text[2]),
                      .default_value = sql::default_from(text[3]),
                      .auto_increment = text[3].starts_with("nextval("),
                      .comment = text[4],
                      .precision = parse_integer(text[5]),
                      .scale = parse_integer(text[6])};
    table.stored_types.push_back(column.type);
    for (const auto& [labels, name] : enum_names_) {
      column.type = replace_all(column.type, labels, name);
    }
    table.info.columns.push_back(std::move(column));
  }

  void add_key_column(Table& table, Fields fields) {
    TableInfo& info = table.info;
    const std::string kind = text_in(fields[0]);
    const bool first = integer_in(fields[2]) == 1;
    if (kind != "FOREIGN KEY") {
      const bool primary = kind == "PRIMARY KEY";
      if (first) info.indexes.push_back({text_in(fields[1]), {}, true, primary});
      info.indexes.back().columns.push_back(text_in(fields[3]));
      if (primary) info.primary_key = info.indexes.back().columns;
      return;
    }
    if (first) {
      // DuckDB has no other action, and no key across schemas.
      const Table* parent = find(table.schema, text_in(fields[4]));
      info.foreign_keys.push_back(
          {.referenced_table = parent ? parent->info.name : text_in(fields[4]),
           .on_update = "NO ACTION",
           .on_delete = "NO ACTION",
           .name = text_in(fields[1])});
    }
    info.foreign_keys.back().columns.push_back(text_in(fields[3]));
    info.foreign_keys.back().referenced_columns.push_back(text_in(fields[5]));
  }

  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): for_each() takes a member.
  void add_index(Table& table, Fields fields) {
    table.info.indexes.push_back({.name = text_in(fields[0]),
                                  .columns = index_parts(text_in(fields[2])),
                                  .unique = integer_in(fields[1]) != 0,
                                  .comment = sql::to_record({fields[3]}).front()});
  }

  static void finish(TableInfo& info) {
    std::ranges::stable_sort(info.indexes, {}, &IndexInfo::name);
    if (info.columns.empty()) info.problem = "DuckDB cannot bind this view";
    if (info.type != "table") return;
    for (ColumnInfo& column : info.columns) {
      column.primary_key = std::ranges::count(info.primary_key, column.name) > 0;
    }
    for (const std::string& name : generated_columns(info.definition)) {
      const auto column = std::ranges::find(info.columns, name, &ColumnInfo::name);
      if (column == info.columns.end()) continue;
      column->generated = true;
      column->default_value.reset();
    }
  }

  const Catalog& catalog_;
  const Table* only_;
  std::map<std::pair<std::string, std::string>, Table*> tables_;
  std::map<std::string, std::string> enum_names_;  // By "ENUM('a', 'b')".
};

const std::string& shown_name(const Table& table) {
  return table.info.name;
}

}  // namespace

Result<std::vector<Table>> list_tables(const Catalog& catalog) {
  std::vector<Table> tables;
  std::map<std::string, int> uses;
  for (const std::string type : {"table", "view"}) {
    for (const Row& row :
         TRY(catalog.list(type + "s", fmt::format("schema_name, {}_name, sql, comment", type),
                          "AND NOT internal"))) {
      Table& table =
          tables.emplace_back(Table{catalog.database, text_in(row[0]), text_in(row[1]), row[3]});
      table.info = {.name = display_name(table.schema, table.name),
                    .type = type,
                    .definition = definition_in(row[2])};
      ++uses[to_lower(table.info.name)];
    }
  }
  // A dot in a name can make two of them read the same.
  for (Table& table : tables) {
    if (table.schema == "main" || uses[to_lower(table.info.name)] == 1) continue;
    table.info.name = kDialect.quote(table.schema) + "." + kDialect.quote(table.name);
  }
  std::ranges::sort(tables, {}, shown_name);
  return tables;
}

Result<std::vector<Table>> describe_tables(const Catalog& catalog) {
  std::vector<Table> tables = TRY(list_tables(catalog));
  TRY(Describer(catalog, tables).run());
  return tables;
}

Result<Table> describe_table(const Catalog& catalog, std::string_view schema,
                             std::string_view name) {
  std::vector<Table> tables = TRY(list_tables(catalog));
  const auto found = std::ranges::find_if(tables, [&](const Table& table) {
    return equals_ignoring_case(table.schema, schema) && equals_ignoring_case(table.name, name);
  });
  if (found == tables.end()) return Table();
  TRY(Describer(catalog, tables, &*found).run());
  for (ForeignKeyInfo& key : found->info.foreign_keys) {
    if (const Table* parent = find_table(tables, key.referenced_table)) {
      key.referenced_table = parent->name;
    }
    key.referenced_schema = schema;
  }
  return std::move(*found);
}

std::vector<std::string> names_of(const std::vector<Table>& tables) {
  std::vector<std::string> names(tables.size());
  std::ranges::transform(tables, names.begin(), shown_name);
  return names;
}

const Table* find_table(const std::vector<Table>& tables, std::string_view name) {
  const Table* in_main = nullptr;
  for (const Table& table : tables) {
    if (equals_ignoring_case(table.info.name, name)) return &table;
    if (table.schema == "main" && equals_ignoring_case("main." + table.name, name))
      in_main = &table;
  }
  return in_main;
}

}  // namespace agents::engines::duckdb
