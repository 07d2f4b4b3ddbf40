#include "engines/duckdb/schema/objects.hpp"

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "engines/duckdb/schema/ddl.hpp"
#include "engines/duckdb/schema/macros.hpp"
#include "engines/duckdb/schema/tables.hpp"

namespace agents::engines::duckdb {
namespace {

using sql::SchemaObject;

// An object's name in a schema.
struct Name {
  std::string schema;
  std::string name;

  // From a row that starts with the two.
  explicit Name(const Row& row) : schema(text_in(row[0])), name(text_in(row[1])) {}

  std::string shown() const { return display_name(schema, name); }
  std::string in_sql() const {
    return (schema == "main" ? "" : kDialect.quote(schema) + ".") + kDialect.quote(name);
  }
};

// DuckDB prints every option of a sequence, and leaves out its schema.
std::string sequence_options(const std::string& printed) {
  const std::string options = printed.substr(printed.rfind(" INCREMENT BY "));
  return replace_all(
      replace_all(options, " INCREMENT BY 1 MINVALUE 1 MAXVALUE 9223372036854775807", ""),
      " NO CYCLE", "");
}

class ObjectReader {
 public:
  explicit ObjectReader(const Catalog& catalog) : catalog_(catalog) {}

  Result<std::vector<SchemaObject>> run() {
    TRY(read_schemas());
    TRY(read_types());
    TRY(read_sequences());
    TRY(read_tables());
    TRY(read_macros());
    TRY(read_indexes());
    TRY(read_column_comments());
    for (std::size_t i = 0; i < unplaced_.size(); ++i) place(i);
    placed_.insert(placed_.end(), comments_.begin(), comments_.end());
    return std::move(placed_);
  }

 private:
  // The rows start with the schema, the name and the comment.
  Result<std::vector<Row>> list(std::string_view kinds, const std::string& kind,
                                std::string_view more_fields, std::string_view filter = {}) {
    return catalog_.list(kinds, fmt::format("schema_name, {}_name, comment, {}", kind, more_fields),
                         fmt::format("{} ORDER BY ALL", filter));
  }

  void add(const std::string& type, const Row& row, std::string definition,
           std::string_view keyword = {}) {
    const Name name(row);
    unplaced_.emplace_back(SchemaObject{type, name.shown(), std::move(definition)});
    add_comment(keyword.empty() ? type : keyword, name.shown(), name.in_sql(), row[2]);
  }

  // For an object that others can name.
  void add_usable(const std::string& type, const Row& row, std::string definition,
                  std::string_view keyword = {}) {
    usable_.emplace(to_lower(Name(row).name), unplaced_.size());
    add(type, row, std::move(definition), keyword);
  }

  void add_comment(std::string_view type, const std::string& shown, const std::string& in_sql,
                   const Value& comment) {
    if (std::holds_alternative<Null>(comment)) return;
    comments_.push_back(
        {"comment", fmt::format("on {} {}", type, shown),
         fmt::format("COMMENT ON {} {} IS {}", to_upper(type), in_sql, literal(text_in(comment)))});
  }

  Result<void> read_schemas() {
    for (const Row& row :
         TRY(catalog_.list("schemas", "schema_name", "AND NOT internal ORDER BY ALL"))) {
      const std::string name = text_in(row[0]);
      placed_.push_back({"schema", name, "CREATE SCHEMA " + kDialect.quote(name)});
    }
    return {};
  }

  Result<void> read_types() {
    for (const Row& row : TRY(list("types", "type", "NULL", "AND NOT internal"))) {
      const Name name(row);
      add("type", row,
          fmt::format("CREATE TYPE {} AS {}", name.in_sql(),
                      TRY(type_behind(catalog_, name.schema, name.name))));
    }
    return {};
  }

  Result<void> read_sequences() {
    for (const Row& row : TRY(list("sequences", "sequence", "sql"))) {
      add("sequence", row,
          "CREATE SEQUENCE " + Name(row).in_sql() + sequence_options(definition_in(row[3])));
    }
    return {};
  }

  Result<void> read_tables() {
    std::vector<Table> tables = TRY(list_tables(catalog_));
    std::ranges::stable_partition(tables, &Table::holds_rows);
    for (const Table& table : tables) {
      add_usable(table.info.type, {table.schema, table.name, table.comment}, table.info.definition);
      unplaced_.back()->name = table.info.name;
    }
    return {};
  }

  Result<void> read_macros() {
    for (const Macro& macro : TRY(list_macros(catalog_))) {
      const Row row = {macro.schema, macro.name, macro.comment};
      add_usable(macro.gives_table ? "table macro" : "macro", row,
                 fmt::format("CREATE MACRO {}{}", Name(row).in_sql(), join(macro.overloads, ", ")),
                 macro.gives_table ? "macro table" : "macro");
    }
    return {};
  }

  Result<void> read_indexes() {
    for (const Row& row : TRY(list("indexes", "index", "sql"))) {
      add("index", row, definition_in(row[3]));
    }
    return {};
  }

  Result<void> read_column_comments() {
    for (const Row& row :
         TRY(list("columns", "table", "column_name", "AND NOT internal AND comment IS NOT NULL"))) {
      const Name table(row);
      const std::string column = text_in(row[3]);
      add_comment("column", table.shown() + "." + column,
                  table.in_sql() + "." + kDialect.quote(column), row[2]);
    }
    return {};
  }

  // DuckDB records no dependencies of views and macros, so this goes by the names that they use.
  void place(std::size_t index) {
    std::optional<SchemaObject> object = std::exchange(unplaced_[index], std::nullopt);
    if (!object) return;
    for (const std::string& name : names_used_by(object->definition)) {
      const auto [first, last] = usable_.equal_range(name);
      for (auto used = first; used != last; ++used) place(used->second);
    }
    placed_.push_back(std::move(*object));
  }

  const Catalog& catalog_;
  std::vector<std::optional<SchemaObject>> unplaced_;
  std::multimap<std::string, std::size_t> usable_;  // Into `unplaced_`, by the bare name.
  std::vector<SchemaObject> placed_;
  std::vector<SchemaObject> comments_;
};

}  // namespace

Result<std::vector<SchemaObject>> read_objects(const Catalog& catalog) {
  return ObjectReader(catalog).run();
}

}  // namespace agents::engines::duckdb
