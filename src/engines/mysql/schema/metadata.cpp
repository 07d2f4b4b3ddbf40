#include "engines/mysql/schema/metadata.hpp"

#include <fmt/format.h>
#include <mysqld_error.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/sql/dialect.hpp"
#include "sql/records.hpp"

namespace agents::engines::mysql {
namespace {

namespace meta = sql::meta;
using sql::is_true;

bool is_system(std::string_view database) {
  return sql::Token{.text = database}.is_one_of("information_schema mysql performance_schema sys");
}

bool says_missing(unsigned error) {
  return error == ER_NO_SUCH_TABLE || error == ER_BAD_DB_ERROR || error == ER_WRONG_OBJECT ||
         error == ER_SP_DOES_NOT_EXIST || error == ER_TRG_DOES_NOT_EXIST ||
         error == ER_EVENT_DOES_NOT_EXIST;
}

// Runs the query with `{schema}` and `{name}` standing for those two as strings.
Result<sql::Records> look_up_in(Link& link, std::string_view query, std::string_view schema,
                                std::string_view name) {
  return link.records(fmt::format(
      fmt::runtime(query), fmt::arg("schema", schema.empty() ? "DATABASE()" : text_literal(schema)),
      fmt::arg("name", text_literal(name))));
}

// MariaDB gives an expression. MySQL gives a constant's bare value, and flags an expression.
std::optional<std::string> default_expression(const Product& product, std::string_view data_type,
                                              const std::string& given, std::string_view extra) {
  if (product.mariadb) return given == "NULL" ? std::nullopt : std::optional(given);
  if (contains(extra, "DEFAULT_GENERATED")) return replace_all(given, "\\'", "'");
  const bool bare = sql::Token{.text = data_type}.is_one_of(
      "tinyint smallint mediumint int bigint decimal float double year bit binary varbinary");
  if (bare && !given.empty()) return given;
  return kDialect.literal(given);
}

class MysqlMetadata final : public sql::Metadata {
 public:
  explicit MysqlMetadata(Link& link) : Metadata(kDialect), link_(link) {}

  Result<sql::Scope> resolve(const sql::Scope& scope) override {
    std::string name = scope.schema.empty() ? scope.database : scope.schema;
    if (name.empty()) name = TRY(link_.value("SELECT DATABASE() LIMIT 1"));
    return sql::Scope{name, name};
  }

  Result<std::vector<meta::Database>> databases() override {
    std::vector<meta::Database> found;
    for (const Record& row : TRY(look_up(R"sql(
      SELECT schema_name, default_character_set_name, default_collation_name
      FROM information_schema.schemata)sql"))) {
      found.push_back({.name = row[0], .character_set = row[1], .collation = row[2]});
    }
    return found;
  }

  // A connection that has chosen no database sees them all.
  Result<std::vector<meta::Schema>> schemas(const sql::Scope& scope) override {
    std::vector<meta::Schema> found;
    for (const meta::Database& database : TRY(databases())) {
      if (scope.database != "information_schema" && scope.database != database.name) continue;
      found.push_back({database.name, is_system(database.name)});
    }
    return found;
  }

  Result<std::vector<meta::Object>> tables(const sql::Scope& scope) override {
    std::vector<meta::Object> found;
    for (const Record& row : TRY(look_up(R"sql(
      SELECT table_name, table_type, IF(table_type = 'VIEW', '', table_comment)
      FROM information_schema.tables
      WHERE table_schema = {schema} AND table_type <> 'SEQUENCE')sql",
                                         scope))) {
      found.push_back({row[0], sql::normalized_type(row[1]), row[2]});
    }
    return found;
  }

  Result<std::vector<meta::Object>> routines(const sql::Scope& scope) override {
    std::vector<meta::Object> found;
    for (const Record& row : TRY(look_up(R"sql(
      SELECT routine_name, routine_type, routine_comment,
             (SELECT GROUP_CONCAT(parameter_name, ' ', p.dtd_identifier ORDER BY ordinal_position
                                  SEPARATOR ', ')
              FROM information_schema.parameters AS p WHERE specific_schema = {schema}
                AND p.specific_name = r.specific_name AND p.routine_type = r.routine_type)
      FROM information_schema.routines AS r WHERE routine_schema = {schema})sql",
                                         scope))) {
      found.push_back({row[0], sql::normalized_type(row[1]), row[2], row[3]});
    }
    return found;
  }

  // `column_key` would call a unique key primary in a table that has none.
  Result<std::vector<ColumnInfo>> columns(const sql::Scope& scope,
                                          std::string_view table) override {
    const std::vector<std::string> key = sql::first_column(TRY(look_up(R"sql(
      SELECT column_name FROM information_schema.statistics
      WHERE table_schema = {schema} AND table_name = {name} AND index_name = 'PRIMARY')sql",
                                                                       scope, table)));
    std::vector<ColumnInfo> found = TRY(read_columns(link_, table, scope.schema));
    for (ColumnInfo& column : found) column.primary_key = std::ranges::count(key, column.name) > 0;
    return found;
  }

  Result<std::vector<IndexInfo>> indexes(const sql::Scope& scope, std::string_view table) override {
    return read_indexes(link_, table, scope.schema);
  }

  Result<std::vector<ForeignKeyInfo>> foreign_keys(const sql::Scope& scope,
                                                   std::string_view table) override {
    return read_foreign_keys(link_, table, scope.schema);
  }

  Result<std::vector<TriggerInfo>> triggers(const sql::Scope& scope,
                                            std::string_view table) override {
    std::vector<TriggerInfo> found;
    for (const Record& row : TRY(look_up(R"sql(
      SELECT trigger_name, action_timing, event_manipulation, action_statement
      FROM information_schema.triggers
      WHERE event_object_schema = {schema} AND event_object_table = {name})sql",
                                         scope, table))) {
      found.push_back({row[0], row[1], row[2], row[3]});
    }
    return found;
  }

  // A check's name is unique in its table on MariaDB, and in its database on MySQL.
  Result<std::vector<meta::Constraint>> constraints(const sql::Scope& scope,
                                                    std::string_view table) override {
    constexpr unsigned kFirstWithChecks = 80016;
    std::vector<meta::Constraint> found = TRY(Metadata::constraints(scope, table));
    if (link_.product().version < kFirstWithChecks) return found;
    for (const Record& row : TRY(look_up(R"sql(
      SELECT constraint_name, check_clause FROM information_schema.check_constraints
      WHERE constraint_schema = {schema} /*M! AND table_name = {name} */ AND constraint_name IN (
        SELECT constraint_name FROM information_schema.table_constraints
        WHERE table_schema = {schema} AND table_name = {name} AND constraint_type = 'CHECK'))sql",
                                         scope, table))) {
      found.push_back({row[0], "CHECK", fmt::format("CHECK ({})", row[1])});
    }
    return found;
  }

  Result<std::string> table_ddl(const sql::Scope& scope, std::string_view table) override {
    const std::string text = TRY(show("TABLE", scope, table, 1));
    return text.empty() ? text : text + ";";
  }

  Result<std::string> source(const sql::Scope& scope, const meta::Object& object,
                             std::string_view table) override {
    const sql::Token type{.text = object.type};
    if (type.is_one_of("VIEW SEQUENCE")) return show(object.type, scope, object.name, 1);
    if (type.is_one_of("FUNCTION PROCEDURE TRIGGER"))
      return show(object.type, scope, object.name, 2);
    if (type.is("EVENT")) return show(object.type, scope, object.name, 3);
    return Metadata::source(scope, object, table);
  }

 private:
  Result<sql::Records> look_up(std::string_view query, const sql::Scope& scope = {},
                               std::string_view name = {}) {
    return look_up_in(link_, query, scope.schema, name);
  }

  Result<std::string> show(std::string_view type, const sql::Scope& scope, std::string_view name,
                           std::size_t column) {
    const auto shown =
        link_.records(fmt::format("SHOW CREATE {} {}", type, qualified(scope.schema, name)));
    if (!shown && says_missing(link_.error_number())) return {};
    std::string text = TRY(shown).at(0).at(column);
    if (!text.empty()) return text;
    return fail(ErrorCode::kPermissionDenied,
                "this login may not see the source of " + quote(name));
  }

  Link& link_;
};

// Each row ends with its table's name. `{tables}` is a condition on that.
constexpr std::string_view kColumnsOfTables = R"sql(
  SELECT column_name, column_type, is_nullable, extra, column_comment, numeric_precision,
         numeric_scale, character_maximum_length, character_set_name, collation_name,
         column_default IS NOT NULL, data_type, column_default, table_name
  FROM information_schema.columns WHERE table_schema = {schema} AND table_name {tables}
  ORDER BY ordinal_position)sql";

// Only MySQL has indexes on expressions.
constexpr std::string_view kIndexesOfTables = R"sql(
  SELECT index_name, non_unique, index_type, index_comment, column_name /*!80013 , expression */,
         table_name
  FROM information_schema.statistics WHERE table_schema = {schema} AND table_name {tables}
  ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index)sql";

Result<sql::Records> look_up_one(Link& link, std::string_view query, std::string_view schema,
                                 std::string_view table) {
  return look_up_in(link, replace_all(query, "{tables}", "= {name}"), schema, table);
}

Result<sql::Records> look_up_many(Link& link, std::string_view query,
                                  std::span<const std::string> tables) {
  std::vector<std::string> names;
  names.reserve(tables.size());
  for (const std::string& table : tables) names.push_back(text_literal(table));
  const std::string condition = "IN (" + join(names, ", ") + ")";
  return look_up_in(link, replace_all(query, "{tables}", condition), {}, {});
}

ColumnInfo column_in(const Record& row, const Product& product) {
  const std::string& extra = row[3];
  return {.name = row[0],
          .type = row[1],
          .nullable = is_true(row[2]),
          .default_value = is_true(row[10]) ? default_expression(product, row[11], row[12], extra)
                                            : std::nullopt,
          .auto_increment = contains(extra, "auto_increment"),
          .generated = contains(extra, "VIRTUAL GENERATED") || contains(extra, "STORED GENERATED"),
          .extra = extra,
          .comment = row[4],
          .precision = parse_integer(row[5]),
          .scale = parse_integer(row[6]),
          .length = parse_integer(row[7]),
          .character_set = row[8],
          .collation = row[9]};
}

void add_index_part(std::vector<IndexInfo>& indexes, const Record& row) {
  if (indexes.empty() || indexes.back().name != row[0]) {
    indexes.push_back({.name = row[0],
                       .unique = !is_true(row[1]),
                       .primary = row[0] == "PRIMARY",
                       .type = row[2],
                       .comment = row[3]});
  }
  indexes.back().columns.push_back(row[4].empty() ? row[row.size() - 2] : row[4]);
  indexes.back().expressions.push_back(row[4].empty());
}

}  // namespace

Result<std::vector<ColumnInfo>> read_columns(Link& link, std::string_view table,
                                             std::string_view schema) {
  std::vector<ColumnInfo> found;
  for (const Record& row : TRY(look_up_one(link, kColumnsOfTables, schema, table)))
    found.push_back(column_in(row, link.product()));
  return found;
}

Result<std::vector<IndexInfo>> read_indexes(Link& link, std::string_view table,
                                            std::string_view schema) {
  std::vector<IndexInfo> found;
  for (const Record& row : TRY(look_up_one(link, kIndexesOfTables, schema, table)))
    add_index_part(found, row);
  return found;
}

Result<ByTable<ColumnInfo>> read_columns_by_table(Link& link, std::span<const std::string> tables) {
  ByTable<ColumnInfo> found;
  for (const Record& row : TRY(look_up_many(link, kColumnsOfTables, tables)))
    found[row.back()].push_back(column_in(row, link.product()));
  return found;
}

Result<ByTable<IndexInfo>> read_indexes_by_table(Link& link, std::span<const std::string> tables) {
  ByTable<IndexInfo> found;
  for (const Record& row : TRY(look_up_many(link, kIndexesOfTables, tables)))
    add_index_part(found[row.back()], row);
  return found;
}

Result<std::vector<ForeignKeyInfo>> read_foreign_keys(Link& link, std::string_view table,
                                                      std::string_view schema) {
  std::vector<ForeignKeyInfo> found;
  for (const Record& row : TRY(look_up_in(link, R"sql(
    SELECT k.constraint_name, k.referenced_table_schema, k.referenced_table_name, r.update_rule,
           r.delete_rule, k.column_name, k.referenced_column_name,
           k.referenced_table_schema = k.table_schema
    FROM information_schema.key_column_usage AS k
    LEFT JOIN information_schema.referential_constraints AS r
      ON r.constraint_name = k.constraint_name AND r.constraint_schema = {schema}
      AND r.table_name = {name}
    WHERE k.table_schema = {schema} AND k.table_name = {name}
      AND k.referenced_table_name IS NOT NULL
    ORDER BY k.constraint_name, k.ordinal_position)sql",
                                          schema, table))) {
    if (found.empty() || found.back().name != row[0]) {
      found.push_back({.referenced_table = row[2],
                       .on_update = row[3],
                       .on_delete = row[4],
                       .name = row[0],
                       .referenced_schema = is_true(row[7]) ? std::string(schema) : row[1]});
    }
    found.back().columns.push_back(row[5]);
    found.back().referenced_columns.push_back(row[6]);
  }
  return found;
}

std::unique_ptr<sql::Metadata> make_metadata(Link& link) {
  return std::make_unique<MysqlMetadata>(link);
}

}  // namespace agents::engines::mysql
