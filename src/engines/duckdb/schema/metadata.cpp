#include "engines/duckdb/schema/metadata.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "engines/duckdb/schema/tables.hpp"
#include "engines/duckdb/sql/dialect.hpp"
#include "sql/records.hpp"

namespace agents::engines::duckdb {
namespace {

namespace meta = sql::meta;
using sql::is_true;
using sql::Record;
using sql::Scope;

class DuckdbMetadata final : public sql::Metadata {
 public:
  DuckdbMetadata(const Instance& instance, Link& session)
      : Metadata(kDialect), instance_(instance), session_(session) {}

  Result<Scope> resolve(const Scope& scope) override {
    const Record row = TRY(look_up(R"sql(
      SELECT current_database(), current_schema(),
             EXISTS (FROM duckdb_databases() WHERE database_name = {database}))sql",
                                   scope))
                           .at(0);
    Scope resolved{row[0], row[1]};
    if (is_true(row[2]) && scope.database != row[0]) resolved = {scope.database, "main"};
    if (!scope.schema.empty()) resolved.schema = scope.schema;
    return resolved;
  }

  Result<std::vector<meta::Database>> databases() override {
    std::vector<meta::Database> found;
    for (const Record& row :
         TRY(look_up("SELECT database_name, comment FROM duckdb_databases() WHERE NOT internal"))) {
      found.push_back({row[0], row[1]});
    }
    return found;
  }

  Result<std::vector<meta::Schema>> schemas(const Scope& scope) override {
    std::vector<meta::Schema> found;
    for (const Record& row : TRY(look_up(
             "SELECT schema_name FROM duckdb_schemas() WHERE database_name = {database}", scope))) {
      found.push_back({row[0], row[0] == "information_schema" || row[0] == "pg_catalog"});
    }
    return found;
  }

  Result<std::vector<meta::Object>> tables(const Scope& scope) override {
    return look_up(R"sql(
      SELECT table_name, 'TABLE', comment, '' FROM duckdb_tables() WHERE {in_scope} UNION ALL
      SELECT view_name, 'VIEW', comment, '' FROM duckdb_views()
      WHERE {in_scope} AND NOT internal)sql",
                   scope)
        .map(sql::as_objects);
  }

  Result<std::vector<meta::Object>> routines(const Scope& scope) override {
    return look_up(R"sql(
      SELECT function_name, 'FUNCTION', comment, array_to_string(parameters, ', ')
      FROM duckdb_functions() WHERE {in_scope} AND NOT internal)sql",
                   scope)
        .map(sql::as_objects);
  }

  Result<std::vector<ColumnInfo>> columns(const Scope& scope, std::string_view table) override {
    return TRY(described(scope, table)).info.columns;
  }

  Result<std::vector<IndexInfo>> indexes(const Scope& scope, std::string_view table) override {
    return TRY(described(scope, table)).info.indexes;
  }

  Result<std::vector<ForeignKeyInfo>> foreign_keys(const Scope& scope,
                                                   std::string_view table) override {
    return TRY(described(scope, table)).info.foreign_keys;
  }

  // The NULL at the end of each list gives a row even to a check without columns.
  Result<std::vector<meta::Constraint>> constraints(const Scope& scope,
                                                    std::string_view table) override {
    std::vector<meta::Constraint> found;
    for (const Record& row : TRY(look_up(R"sql(
      SELECT generate_subscripts(names, 1) AS place, constraint_name, constraint_type,
             constraint_text, unnest(names)
      FROM (SELECT *, list_append(constraint_column_names, NULL) AS names FROM duckdb_constraints())
      WHERE {in_table} AND constraint_type <> 'NOT NULL' ORDER BY constraint_index, place)sql",
                                         scope, table))) {
      if (row[0] == "1") found.push_back({row[1], row[2], row[3]});
      if (!row[4].empty()) found.back().columns.push_back(row[4]);
    }
    return found;
  }

  Result<std::vector<std::string>> data_types() override {
    return look_up("SELECT type_name FROM duckdb_types()").map(sql::first_column);
  }

  Result<std::string> table_ddl(const Scope& scope, std::string_view table) override {
    return statements(R"sql(
      SELECT sql, 0 FROM duckdb_tables() WHERE {in_table} UNION ALL
      SELECT sql, 0 FROM duckdb_views() WHERE {in_scope} AND lower(view_name) = {name} UNION ALL
      SELECT sql, 1 FROM duckdb_indexes() WHERE {in_table} ORDER BY 2, 1)sql",
                      scope, table);
  }

  Result<std::string> source(const Scope& scope, const meta::Object& object,
                             std::string_view table) override {
    if (object.type == "VIEW") {
      return statements(
          "SELECT sql FROM duckdb_views() WHERE {in_scope} AND lower(view_name) = {name}", scope,
          object.name);
    }
    if (object.type == "SEQUENCE") {
      return statements(
          "SELECT sql FROM duckdb_sequences() WHERE {in_scope} AND lower(sequence_name) = {name}",
          scope, object.name);
    }
    if (object.type != "FUNCTION") return Metadata::source(scope, object, table);
    const std::vector<std::string> overloads = sql::first_column(TRY(look_up(R"sql(
      SELECT concat('(', array_to_string(parameters, ', '), ') AS ',
                    CASE function_type WHEN 'table_macro' THEN 'TABLE ' END, macro_definition)
      FROM duckdb_functions() WHERE {in_scope} AND lower(function_name) = {name} ORDER BY 1)sql",
                                                                             scope, object.name)));
    if (overloads.empty()) return {};
    return fmt::format("CREATE MACRO {}{};", qualified(scope.schema, object.name),
                       join(overloads, ", "));
  }

 private:
  Result<Table> described(const Scope& scope, std::string_view name) const {
    return describe_table({instance_, scope.database, &session_}, scope.schema, name);
  }

  // Runs the query with `{database}` and `{name}`, in lower case, standing for those two as
  // strings. `{in_scope}` and `{in_table}` are conditions on a row of a `duckdb_…()` function.
  Result<sql::Records> look_up(std::string_view query, const Scope& scope = {},
                               std::string_view name = {}) const {
    const std::string database = literal(scope.database);
    const std::string lower_name = fmt::format("lower({})", literal(name));
    const std::string in_scope = fmt::format(
        "database_name = {} AND lower(schema_name) = lower({})", database, literal(scope.schema));
    const std::string in_table = fmt::format("{} AND lower(table_name) = {}", in_scope, lower_name);
    const std::string text = fmt::format(
        fmt::runtime(query), fmt::arg("database", database), fmt::arg("name", lower_name),
        fmt::arg("in_scope", in_scope), fmt::arg("in_table", in_table));
    sql::Records records;
    for (const Row& row : TRY(instance_.all(text, &session_)))
      records.push_back(sql::to_record(row));
    return records;
  }

  Result<std::string> statements(std::string_view query, const Scope& scope,
                                 std::string_view name) const {
    std::vector<std::string> texts;
    for (const Record& row : TRY(look_up(query, scope, name))) texts.emplace_back(trim(row[0]));
    return join(texts, "\n");
  }

  const Instance& instance_;
  Link& session_;
};

}  // namespace

std::unique_ptr<sql::Metadata> make_metadata(const Instance& instance, Link& session) {
  return std::make_unique<DuckdbMetadata>(instance, session);
}

}  // namespace agents::engines::duckdb
