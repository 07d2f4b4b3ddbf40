#include "engines/sqlite/schema/metadata.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/client/values.hpp"
#include "engines/sqlite/schema/ddl.hpp"
#include "sql/lexer.hpp"
#include "sql/records.hpp"

namespace agents::engines::sqlite {
namespace {

namespace meta = sql::meta;
using sql::is_true;
using sql::Record;
using sql::Records;
using sql::Scope;

// What only a table's definition tells, in the order in which it is written. A name may be empty.
struct Written {
  std::vector<std::string> foreign_key_names;
  std::vector<meta::Constraint> checks;
};

const sql::Token& end_of_parentheses(std::span<const sql::Token> tokens) {
  for (int depth = 0; const sql::Token& token : tokens) {
    if (token.is("(")) ++depth;
    if (token.is(")") && --depth == 0) return token;
  }
  return tokens.back();
}

Written read_definition(std::string_view definition) {
  const std::vector<sql::Token> tokens = sql::tokenize(definition, kDialect);
  Written written;
  std::string key_name;
  for (std::size_t at = 2; at < tokens.size(); ++at) {
    const std::string name = tokens[at - 2].is("CONSTRAINT") ? tokens[at - 1].spelled() : "";
    if (tokens[at].is("FOREIGN")) {
      key_name = name;
    } else if (tokens[at].is("REFERENCES")) {
      written.foreign_key_names.push_back(name.empty() ? key_name : name);
      key_name.clear();
    } else if (tokens[at].is("CHECK")) {
      const sql::Token& last = end_of_parentheses(std::span(tokens).subspan(at));
      written.checks.push_back({name, "CHECK", std::string(sql::text_between(tokens[at], last))});
    }
  }
  return written;
}

class SqliteMetadata final : public sql::Metadata {
 public:
  explicit SqliteMetadata(const sqlite_api::Database& database)
      : Metadata(kDialect), database_(database) {}

  // A client gives the file's path as the database, and may repeat that as the schema.
  Result<Scope> resolve(const Scope& scope) override {
    std::string database = TRY(attached(scope.database));
    if (database.empty()) database = "main";
    const bool names_schema = !scope.schema.empty() && scope.schema != scope.database;
    return Scope{database, names_schema ? scope.schema : database};
  }

  Result<std::vector<meta::Database>> databases() override {
    std::vector<meta::Database> found;
    for (const Record& row : TRY(rows("SELECT name FROM pragma_database_list WHERE seq <> 1"))) {
      found.push_back({row[0]});
    }
    return found;
  }

  Result<std::vector<meta::Schema>> schemas(const Scope& scope) override {
    return std::vector<meta::Schema>{{scope.database}};
  }

  Result<std::vector<meta::Object>> tables(const Scope& scope) override {
    std::vector<meta::Object> found;
    for (const Record& row : TRY(look_up(R"sql(
      SELECT name, iif(type = 'view', 'VIEW', 'TABLE') FROM pragma_table_list
      WHERE ?1 = '' AND schema = ?2 COLLATE NOCASE AND type <> 'shadow'
        AND name NOT LIKE 'sqlite\_%' ESCAPE '\')sql",
                                         scope, {}))) {
      found.push_back({row[0], row[1]});
    }
    return found;
  }

  // A sole key column without an index of its own is the rowid: never NULL, and numbered by itself.
  Result<std::vector<ColumnInfo>> columns(const Scope& scope, std::string_view table) override {
    std::vector<ColumnInfo> found;
    for (const Record& row : TRY(look_up(R"sql(
      SELECT name, type, "notnull", pk > 0, dflt_value, hidden > 1,
             pk > 0 AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1, ?2) WHERE origin = 'pk')
      FROM pragma_table_xinfo(?1, ?2) WHERE hidden <> 1 ORDER BY cid)sql",
                                         scope, table))) {
      sql::take_sizes_from_type(
          found.emplace_back(ColumnInfo{.name = row[0],
                                        .type = row[1],
                                        .nullable = !is_true(row[2]) && !is_true(row[6]),
                                        .default_value = sql::default_from(row[4]),
                                        .auto_increment = is_true(row[6]),
                                        .generated = is_true(row[5]),
                                        .primary_key = is_true(row[3])}));
    }
    return found;
  }

  Result<std::vector<IndexInfo>> indexes(const Scope& scope, std::string_view table) override {
    std::vector<IndexInfo> found;
    IndexDefinition written;
    for (const Record& row : TRY(look_up(R"sql(
      SELECT i.name, i."unique", i.origin = 'pk', s.sql, p.cid = -2, p.name
      FROM pragma_index_list(?1, ?2) AS i JOIN pragma_index_info(i.name, ?2) AS p
      LEFT JOIN {catalog} AS s ON s.type = 'index' AND s.name = i.name
      ORDER BY i.name, p.seqno)sql",
                                         scope, table))) {
      if (found.empty() || found.back().name != row[0]) {
        written = parse_index(row[3]);
        found.push_back({.name = row[0],
                         .unique = is_true(row[1]),
                         .primary = is_true(row[2]),
                         .filter = written.filter});
      }
      IndexInfo& index = found.back();
      index.columns.push_back(is_true(row[4]) ? written.parts.at(index.columns.size()) : row[5]);
      index.expressions.push_back(is_true(row[4]));
    }
    if (std::ranges::any_of(found, &IndexInfo::primary) || TRY(attached(scope.schema)).empty()) {
      return found;
    }
    // The table itself is the index of its rowid.
    const std::vector<std::string> key = TRY(read_primary_key(database_, scope.schema, table));
    if (!key.empty()) found.push_back({std::string(kRowidIndex), key, true, true, "", {false}});
    return found;
  }

  // SQLite numbers the keys from the last one declared.
  Result<std::vector<ForeignKeyInfo>> foreign_keys(const Scope& scope,
                                                   std::string_view table) override {
    std::vector<ForeignKeyInfo> found;
    for (const Record& row : TRY(look_up(R"sql(
      SELECT seq, coalesce((SELECT name FROM {catalog} WHERE type = 'table'
                            AND name = "table" COLLATE NOCASE), "table"),
             "from", "to", on_update, on_delete
      FROM pragma_foreign_key_list(?1, ?2) ORDER BY id DESC, seq)sql",
                                         scope, table))) {
      if (row[0] == "0") {
        found.push_back({.referenced_table = row[1], .on_update = row[4], .on_delete = row[5]});
      }
      found.back().columns.push_back(row[2]);
      if (!row[3].empty()) found.back().referenced_columns.push_back(row[3]);
    }
    std::vector<std::string> names =
        read_definition(TRY(definition(scope, table))).foreign_key_names;
    names.resize(found.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
      ForeignKeyInfo& key = found[i];
      key.name = names[i].empty() ? fmt::format("{}_fk_{}", table, i + 1) : names[i];
      if (!key.referenced_columns.empty()) continue;
      key.referenced_columns = TRY(read_primary_key(database_, scope.schema, key.referenced_table));
    }
    return found;
  }

  Result<std::vector<TriggerInfo>> triggers(const Scope& scope, std::string_view table) override {
    std::vector<TriggerInfo> found;
    for (const Record& row : TRY(look_up("SELECT name, sql FROM {catalog} WHERE type = 'trigger' "
                                         "AND tbl_name = ?1 COLLATE NOCASE",
                                         scope, table))) {
      found.push_back(parse_trigger(row[0], row[1]));
    }
    return found;
  }

  Result<std::vector<meta::Constraint>> constraints(const Scope& scope,
                                                    std::string_view table) override {
    std::vector<meta::Constraint> found = TRY(Metadata::constraints(scope, table));
    Written written = read_definition(TRY(definition(scope, table)));
    for (std::size_t number = 0; meta::Constraint & check : written.checks) {
      if (check.name.empty()) check.name = fmt::format("{}_check_{}", table, ++number);
      found.push_back(std::move(check));
    }
    return found;
  }

  Result<std::vector<std::string>> data_types() override {
    return std::vector<std::string>{"BLOB", "INTEGER", "NUMERIC", "REAL", "TEXT"};
  }

  Result<std::string> table_ddl(const Scope& scope, std::string_view table) override {
    return join(sql::first_column(TRY(look_up(R"sql(
      SELECT sql || ';' FROM {catalog} WHERE tbl_name = ?1 COLLATE NOCASE AND sql IS NOT NULL
      ORDER BY instr('table view index trigger', type), name)sql",
                                              scope, table))),
                "\n");
  }

  Result<std::string> source(const Scope& scope, const meta::Object& object,
                             std::string_view /*table*/) override {
    for (const Record& row :
         TRY(look_up("SELECT upper(type), sql FROM {catalog} WHERE name = ?1 COLLATE NOCASE", scope,
                     object.name))) {
      if (row[0] == object.type) return row[1];
    }
    return {};
  }

 private:
  Result<Records> rows(std::string_view query, sqlite_api::Parameters values = {}) const {
    Records records;
    Row row;
    TRY(database_.for_each(query, values, [&](const sqlite_api::Statement& statement) {
      read_row(statement, 0, row);
      records.push_back(sql::to_record(row));
    }));
    return records;
  }

  // As SQLite spells it; empty if nothing is attached by that name.
  Result<std::string> attached(std::string_view name) const {
    return database_.text("SELECT name FROM pragma_database_list WHERE name = ? COLLATE NOCASE",
                          {name});
  }

  // Runs the query with `name` as ?1, the schema as ?2, and `{catalog}` as its `sqlite_schema`.
  Result<Records> look_up(std::string_view query, const Scope& scope, std::string_view name) const {
    if (TRY(attached(scope.schema)).empty()) return {};
    const std::string text =
        replace_all(query, "{catalog}", qualified(scope.schema, "sqlite_schema"));
    if (!contains(query, "?2")) return rows(text, {name});
    return rows(text, {name, scope.schema});
  }

  Result<std::string> definition(const Scope& scope, std::string_view table) const {
    return look_up("SELECT sql FROM {catalog} WHERE type = 'table' AND name = ?1 COLLATE NOCASE",
                   scope, table)
        .map(sql::first_field);
  }

  const sqlite_api::Database& database_;
};

}  // namespace

Result<std::vector<std::string>> read_primary_key(const sqlite_api::Database& database,
                                                  std::string_view schema, std::string_view table) {
  std::vector<std::string> key;
  TRY(database.for_each("SELECT name FROM pragma_table_info(?, ?) WHERE pk > 0 ORDER BY pk",
                        {table, schema}, [&](const auto& row) { key.push_back(row.text(0)); }));
  return key;
}

std::unique_ptr<sql::Metadata> make_metadata(const sqlite_api::Database& database) {
  return std::make_unique<SqliteMetadata>(database);
}

}  // namespace agents::engines::sqlite
