#include "engines/duckdb/schema/browser.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "engines/duckdb/schema/ddl.hpp"
#include "engines/duckdb/sql/dialect.hpp"

namespace agents::engines::duckdb {
namespace {

namespace meta = sql::meta;
using sql::is_true;
using sql::Record;
using sql::Scope;

class Browser final : public sql::Metadata {
 public:
  explicit Browser(sql::Lookup lookup) : Metadata(kDialect), lookup_(std::move(lookup)) {}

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
    return objects(R"sql(
      SELECT table_name, 'TABLE', comment, '' FROM duckdb_tables() WHERE {in_scope} UNION ALL
      SELECT view_name, 'VIEW', comment, '' FROM duckdb_views()
      WHERE {in_scope} AND NOT internal)sql",
                   scope);
  }

  Result<std::vector<meta::Object>> routines(const Scope& scope) override {
    return objects(R"sql(
      SELECT function_name, 'FUNCTION', comment, array_to_string(parameters, ', ')
      FROM duckdb_functions() WHERE {in_scope} AND NOT internal)sql",
                   scope);
  }

  Result<std::vector<meta::Column>> columns(const Scope& scope, std::string_view table) override {
    const std::vector<std::string> generated = generated_columns(sql::first_field(
        TRY(look_up("SELECT sql FROM duckdb_tables() WHERE {in_table}", scope, table))));
    std::vector<meta::Column> found;
    for (const Record& row : TRY(look_up(R"sql(
      SELECT column_name, data_type, is_nullable,
             column_name IN (SELECT unnest(constraint_column_names) FROM duckdb_constraints()
                             WHERE {in_table} AND constraint_type = 'PRIMARY KEY'),
             column_default, comment, numeric_precision, numeric_scale
      FROM duckdb_columns() WHERE {in_table} AND column_name IS NOT NULL ORDER BY column_index)sql",
                                         scope, table))) {
      const bool is_generated = std::ranges::count(generated, row[0]) > 0;
      found.push_back({.name = row[0],
                       .type = row[1],
                       .nullable = is_true(row[2]),
                       .primary_key = is_true(row[3]),
                       .default_value = is_generated ? "" : row[4],
                       .extra = is_generated ? "generated" : "",
                       .comment = row[5],
                       .precision = parse_integer(row[6]),
                       .scale = parse_integer(row[7])});
      if (row[4].starts_with("nextval(")) found.back().extra = "auto_increment";
    }
    return found;
  }

  Result<std::vector<meta::Index>> indexes(const Scope& scope, std::string_view table) override {
    std::vector<meta::Index> found;
    for (const meta::Constraint& key : TRY(constraints(scope, table))) {
      const bool primary = key.type == "PRIMARY KEY";
      if (primary || key.type == "UNIQUE")
        found.push_back({key.name, key.columns, {}, true, primary});
    }
    for (const Record& row : TRY(look_up(
             "SELECT index_name, sql, is_unique, comment FROM duckdb_indexes() WHERE {in_table}",
             scope, table))) {
      found.push_back({.name = row[0],
                       .columns = index_parts(row[1]),
                       .unique = is_true(row[2]),
                       .comment = row[3]});
    }
    return found;
  }

  // DuckDB has no other action, and no key across schemas.
  Result<std::vector<meta::ForeignKey>> foreign_keys(const Scope& scope,
                                                     std::string_view table) override {
    std::vector<meta::ForeignKey> found;
    for (const Record& row : TRY(look_up(R"sql(
      SELECT generate_subscripts(constraint_column_names, 1) AS place, constraint_name,
             referenced_table, unnest(constraint_column_names), unnest(referenced_column_names)
      FROM duckdb_constraints() WHERE {in_table} AND constraint_type = 'FOREIGN KEY'
      ORDER BY constraint_index, place)sql",
                                         scope, table))) {
      if (row[0] == "1") {
        found.push_back({row[1], {}, scope.schema, row[2], {}, "NO ACTION", "NO ACTION"});
      }
      found.back().columns.push_back(row[3]);
      found.back().referenced_columns.push_back(row[4]);
    }
    return found;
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
  // Runs the query with `{database}` and `{name}`, in lower case, standing for those two as
  // strings. `{in_scope}` and `{in_table}` are conditions on a row of a `duckdb_…()` function.
  [[nodiscard]] Result<sql::Records> look_up(std::string_view query, const Scope& scope = {},
                                             std::string_view name = {}) const {
    const std::string database = literal(scope.database);
    const std::string lower_name = fmt::format("lower({})", literal(name));
    const std::string in_scope = fmt::format(
        "database_name = {} AND lower(schema_name) = lower({})", database, literal(scope.schema));
    const std::string in_table = fmt::format("{} AND lower(table_name) = {}", in_scope, lower_name);
    return lookup_(fmt::format(fmt::runtime(query), fmt::arg("database", database),
                               fmt::arg("name", lower_name), fmt::arg("in_scope", in_scope),
                               fmt::arg("in_table", in_table)));
  }

  [[nodiscard]] Result<std::vector<meta::Object>> objects(std::string_view query,
                                                          const Scope& scope) const {
    std::vector<meta::Object> found;
    for (const Record& row : TRY(look_up(query, scope))) {
      found.push_back({row[0], row[1], row[2], row[3]});
    }
    return found;
  }

  [[nodiscard]] Result<std::string> statements(std::string_view query, const Scope& scope,
                                               std::string_view name) const {
    std::vector<std::string> texts;
    for (const Record& row : TRY(look_up(query, scope, name))) texts.emplace_back(trim(row[0]));
    return join(texts, "\n");
  }

  sql::Lookup lookup_;
};

}  // namespace

std::unique_ptr<sql::Metadata> make_browser(sql::Lookup lookup) {
  return std::make_unique<Browser>(std::move(lookup));
}

}  // namespace agents::engines::duckdb
