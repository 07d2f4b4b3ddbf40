#include "engines/duckdb/schema/objects.hpp"

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "engines/duckdb/schema/ddl.hpp"
#include "engines/duckdb/schema/macros.hpp"
#include "engines/duckdb/schema/tables.hpp"

namespace agents::engines::duckdb {
namespace {

// An object's name in a schema.
struct Name {
  std::string schema;
  std::string name;

  // From a row that starts with the two.
  explicit Name(const Row& row) : schema(text_in(row[0])), name(text_in(row[1])) {}

  std::string shown() const { return display_name(schema, name); }
  std::string in_sql() const { return local_name(schema, name); }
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

  Result<std::vector<Object>> run() {
    TRY(read_schemas());
    TRY(read_types());
    TRY(read_sequences());
    TRY(read_tables());
    TRY(read_macros());
    TRY(read_indexes());
    find_users_of_sequences();
    TRY(read_column_comments());
    for (std::size_t i = 0; i < unplaced_.size(); ++i) place(i);
    for (Object& comment : comments_) {
      const auto subject = std::ranges::find(placed_, comment.subject, &Object::id);
      if (subject != placed_.end() && comment.table.empty()) comment.table = subject->table;
      placed_.push_back(std::move(comment));
    }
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
    if (keyword.empty()) keyword = type;
    const bool holds_columns = type == "table" || type == "view";
    const Object object{
        {type, holds_columns ? table_at(row).info.name : name.shown(), std::move(definition)},
        name.schema,
        name.name,
        to_upper(keyword) + " " + name.in_sql()};
    unplaced_.emplace_back(object);
    add_comment(fmt::format("{} {}", keyword, name.shown()), object.target, row[2], object.id(),
                holds_columns ? object.name : "");
  }

  const Table& table_at(const Row& row) const {
    return tables_.at({text_in(row[0]), text_in(row[1])});
  }

  // For an object that others can name.
  void add_usable(const std::string& type, const Row& row, std::string definition,
                  std::string_view keyword = {}) {
    usable_.emplace(to_lower(Name(row).name), unplaced_.size());
    add(type, row, std::move(definition), keyword);
  }

  void add_comment(const std::string& shown, const std::string& target, const Value& comment,
                   const std::string& subject, const std::string& table) {
    if (std::holds_alternative<Null>(comment)) return;
    std::string definition = fmt::format("COMMENT ON {} IS {}", target, literal(text_in(comment)));
    comments_.push_back(
        {{"comment", "on " + shown, std::move(definition), table}, {}, {}, target, subject});
  }

  Result<void> read_schemas() {
    for (const Row& row :
         TRY(catalog_.list("schemas", "schema_name", "AND NOT internal ORDER BY ALL"))) {
      const std::string name = text_in(row[0]);
      const std::string target = "SCHEMA " + kDialect.quote(name);
      placed_.push_back({{"schema", name, "CREATE " + target}, {}, name, target});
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
      tables_[{table.schema, table.name}] = table;
      add_usable(table.info.type, {table.schema, table.name, table.comment}, table.info.definition);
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
    for (const Row& row : TRY(list("indexes", "index", "sql, table_name"))) {
      add("index", row, definition_in(row[3]));
      Object& index = *unplaced_.back();
      const auto table = tables_.find({index.schema, text_in(row[4])});
      index.table = table == tables_.end() ? text_in(row[4]) : table->second.info.name;
      index.subject = "table " + index.table;
    }
    return {};
  }

  void find_users_of_sequences() {
    std::vector<Object> sequences;
    for (const auto& object : unplaced_) {
      if (object->type == "sequence") sequences.push_back(*object);
    }
    for (auto& object : unplaced_) {
      if (object->type != "sequence") continue;
      for (const auto& [name, table] : tables_) {
        if (table.holds_rows() &&
            uses_sequence(table.schema, table.info.definition, *object, sequences)) {
          object->users.push_back(table.info.name);
        }
      }
      if (object->users.size() == 1) object->table = object->users.front();
    }
  }

  Result<void> read_column_comments() {
    for (const Row& row :
         TRY(list("columns", "table", "column_name", "AND NOT internal AND comment IS NOT NULL"))) {
      const Name table(row);
      const std::string column = text_in(row[3]);
      const TableInfo& owner = table_at(row).info;
      add_comment(fmt::format("column {}.{}", table.shown(), column),
                  fmt::format("COLUMN {}.{}", table.in_sql(), kDialect.quote(column)), row[2],
                  owner.type + " " + owner.name, owner.name);
    }
    return {};
  }

  // DuckDB records no dependencies of views and macros, so this goes by the names that they use.
  void place(std::size_t index) {
    std::optional<Object> object = std::exchange(unplaced_[index], std::nullopt);
    if (!object) return;
    for (const std::string& name : names_used_by(object->definition)) {
      const auto [first, last] = usable_.equal_range(name);
      for (auto used = first; used != last; ++used) place(used->second);
    }
    placed_.push_back(std::move(*object));
  }

  const Catalog& catalog_;
  std::map<std::pair<std::string, std::string>, Table> tables_;  // By schema and name.
  std::vector<std::optional<Object>> unplaced_;
  std::multimap<std::string, std::size_t> usable_;  // Into `unplaced_`, by the bare name.
  std::vector<Object> placed_;
  std::vector<Object> comments_;
};

}  // namespace

Result<std::vector<Object>> describe_objects(const Catalog& catalog) {
  return ObjectReader(catalog).run();
}

Result<std::vector<sql::SchemaObject>> read_objects(const Catalog& catalog) {
  const std::vector<Object> objects = TRY(describe_objects(catalog));
  return std::vector<sql::SchemaObject>(objects.begin(), objects.end());
}

bool uses_sequence(const std::string& schema, std::string_view definition, const Object& sequence,
                   const std::vector<Object>& objects) {
  if (!contains(definition, "nextval(")) return false;
  const auto exists_in = [&](std::string_view place) {
    return std::ranges::any_of(objects, [&](const Object& other) {
      return other.type == "sequence" && equals_ignoring_case(other.schema, place) &&
             equals_ignoring_case(other.bare_name, sequence.bare_name);
    });
  };
  return std::ranges::any_of(sequences_called_by(definition), [&](const auto& parts) {
    if (!equals_ignoring_case(parts.back(), sequence.bare_name)) return false;
    // What stands in front may also be the database's name.
    const std::string& place = parts.size() > 1 ? parts.end()[-2] : schema;
    return equals_ignoring_case(place, sequence.schema) ||
           (sequence.schema == "main" && !exists_in(place));
  });
}

}  // namespace agents::engines::duckdb
