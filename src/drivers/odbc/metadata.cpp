#include "drivers/odbc/metadata.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "drivers/odbc/cursor.hpp"
#include "drivers/odbc/triggers.hpp"
#include "sql/lexer.hpp"

namespace agents::drivers::odbc {
namespace {

using sql::Record;
using sql::Records;
using sql::Scope;
namespace meta = sql::meta;

// The places of the fields in the results of ODBC's catalog functions.
enum Common : std::size_t { kCatalog, kSchema, kName };
enum OfTables : std::size_t { kTableType = 3, kTableRemarks };
enum OfProcedures : std::size_t { kProcedureRemarks = 6, kProcedureType };
enum OfPrimaryKeys : std::size_t { kKeyColumn = 3, kKeyPlace, kKeyName };
enum OfColumns : std::size_t {
  kColumn = 3,
  kDataType = 4,
  kTypeName = 5,
  kSize = 6,
  kDigits = 8,
  kNullable = 10,
  kRemarks = 11,
  kDefault = 12,
  kPlace = 16,
};
enum OfStatistics : std::size_t {
  kNonUnique = 3,
  kIndex = 5,
  kIndexPlace = 7,
  kIndexColumn = 8,
  kFilter = 12,
};
enum OfForeignKeys : std::size_t {
  kTheirColumn = 3,
  kOurColumn = 7,
  kPairPlace = 8,
  kOnUpdate = 9,
  kOnDelete = 10,
  kForeignKey = 11,
};

// Drivers need not have the functions for keys, indexes and routines.
Result<Records> if_supported(Result<Records> records) {
  if (!records && records.error().code == ErrorCode::kUnsupported) return {};
  return records;
}

void sort_by_number(Records& records, std::size_t field) {
  std::ranges::stable_sort(records, {},
                           [&](const Record& row) { return parse_integer(row[field]); });
}

// Not every driver heeds the escapes in a pattern.
void keep_table(Records& records, const Scope& scope, std::string_view table) {
  const bool exact = std::ranges::any_of(records, [&](auto& row) { return row[kName] == table; });
  std::erase_if(records, [&](const Record& row) {
    return (exact ? row[kName] != table : !equals_ignoring_case(row[kName], table)) ||
           (!scope.schema.empty() && row[kSchema] != scope.schema);
  });
}

bool is_system_schema(std::string_view name) {
  const std::string lower = to_lower(name);
  return lower == "information_schema" || lower == "sys" || lower.starts_with("pg_");
}

std::string rule_of(const std::string& code) {
  switch (parse_integer(code).value_or(SQL_NO_ACTION)) {
    case SQL_CASCADE: return "CASCADE";
    case SQL_RESTRICT: return "RESTRICT";
    case SQL_SET_NULL: return "SET NULL";
    case SQL_SET_DEFAULT: return "SET DEFAULT";
    default: return "NO ACTION";
  }
}

// Drivers make up a size for a type that was declared without one, so only these get theirs.
void add_sizes(ColumnInfo& column, const Record& row) {
  const std::optional<std::int64_t> size = parse_integer(row[kSize]);
  const std::string type = to_upper(column.type);
  if (!contains(type, '(') && size > 0 && size <= INT32_MAX) {
    const std::int64_t code = parse_integer(row[kDataType]).value_or(0);
    if (code == SQL_DECIMAL || code == SQL_NUMERIC) {
      column.type += fmt::format("({},{})", *size, parse_integer(row[kDigits]).value_or(0));
    } else if (type.ends_with("CHAR") || type.ends_with("CHAR2") || type.ends_with("BINARY")) {
      column.type += fmt::format("({})", *size);
    }
  }
  sql::take_sizes_from_type(column);
}

std::string requoted(const std::string& value) {
  const bool is_number = value.find_first_not_of("+-.0123456789") == std::string::npos;
  const bool is_expression = value.ends_with(')') || to_lower(value).starts_with("x'") ||
                             sql::Token{.text = value}.is_one_of(
                                 "NULL TRUE FALSE CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP");
  return is_number || is_expression ? value : "'" + value + "'";
}

ColumnInfo column_in(const Record& row) {
  ColumnInfo column{
      .name = row[kColumn],
      .type = row[kTypeName],
      .nullable = parse_integer(row[kNullable]) != SQL_NO_NULLS,
      .default_value = sql::default_from(row[kDefault] == "NULL" ? "" : row[kDefault]),
      .comment = row[kRemarks]};
  add_sizes(column, row);
  return column;
}

}  // namespace

// The arguments that name a table, for one call.
class StandardMetadata::Names {
 public:
  enum class As { kNames, kPatterns };

  Names(const StandardMetadata& metadata, const Scope& scope, std::string_view table, As as)
      : catalog_(metadata.has_catalogs_ ? scope.database : ""),
        schema_(scope.schema),
        table_(table) {
    const std::string& escape = metadata.escape_;
    const bool must_escape = metadata.link_.profile().escapes_percent && table.starts_with('%');
    if ((as == As::kNames && !must_escape) || escape.empty()) return;
    for (std::string* name : {&schema_, &table_}) {
      for (const std::string& special : {escape, std::string("_"), std::string("%")}) {
        *name = replace_all(*name, special, escape + special);
      }
    }
  }

  // Calls a function that takes the three names after the statement, and then `more`.
  template <class Function, class... More>
  Start passed_to(Function function, More... more) const {
    return [=, *this](SQLHSTMT statement) {
      return function(statement, or_null(catalog_), length(catalog_), or_null(schema_),
                      length(schema_), or_null(table_), length(table_), more...);
    };
  }

 private:
  static SQLCHAR* or_null(const std::string& name) {
    return name.empty() ? nullptr : characters(name);
  }
  static SQLSMALLINT length(const std::string& name) { return name.empty() ? 0 : SQL_NTS; }

  std::string catalog_;
  std::string schema_;
  std::string table_;
};

StandardMetadata::StandardMetadata(Link& link, const sql::Dialect& dialect,
                                   std::string_view current_schema, std::string schema)
    : Metadata(dialect),
      link_(link),
      current_schema_(current_schema),
      schema_(std::move(schema)),
      escape_(link.text_info(SQL_SEARCH_PATTERN_ESCAPE)),
      has_catalogs_(link.number_info<SQLUINTEGER>(SQL_CATALOG_USAGE) != 0),
      has_schemas_(link.number_info<SQLUINTEGER>(SQL_SCHEMA_USAGE) != 0) {}

Result<Scope> StandardMetadata::resolve(const Scope& scope) {
  Scope resolved{.database = link_.text_info(SQL_DATABASE_NAME)};
  const std::string& schema = scope.schema.empty() ? schema_ : scope.schema;
  if (has_schemas_) resolved.schema = schema.empty() ? TRY(default_schema()) : schema;
  // Where there are only catalogs, a client calls one a schema too.
  const std::string& database = has_schemas_ || schema.empty() ? scope.database : schema;
  if (has_catalogs_ && !database.empty()) resolved.database = database;
  return resolved;
}

// ODBC has no call for it.
Result<std::string> StandardMetadata::default_schema() {
  if (!current_schema_.empty()) {
    return sql::first_field(TRY(read_catalog(link_, 1, [this](SQLHSTMT statement) {
      return api().exec_direct(statement, characters(current_schema_), SQL_NTS);
    })));
  }
  const std::vector<meta::Schema> all = TRY(schemas({}));
  const std::string user = link_.text_info(SQL_USER_NAME);
  for (const std::string_view likely : {user.c_str(), "public", "main"}) {
    for (const meta::Schema& schema : all) {
      if (equals_ignoring_case(schema.name, likely)) return schema.name;
    }
  }
  const auto first = std::ranges::find(all, false, &meta::Schema::system);
  return first == all.end() ? user : first->name;
}

Result<std::vector<meta::Database>> StandardMetadata::databases() {
  std::vector<meta::Database> found;
  const auto list = [](SQLHSTMT statement) {
    return api().tables(statement, characters(SQL_ALL_CATALOGS), SQL_NTS, characters({}), 0,
                        characters({}), 0, nullptr, 0);
  };
  for (const Record& row :
       has_catalogs_ ? TRY(if_supported(read_catalog(link_, 1, list))) : Records()) {
    if (!row[kCatalog].empty()) found.push_back({.name = row[kCatalog]});
  }
  if (found.empty()) found.push_back({.name = link_.text_info(SQL_DATABASE_NAME)});
  return found;
}

Result<std::vector<meta::Schema>> StandardMetadata::schemas(const Scope& /*scope*/) {
  if (!has_schemas_) return {};
  const auto list = [](SQLHSTMT statement) {
    return api().tables(statement, characters({}), 0, characters(SQL_ALL_SCHEMAS), SQL_NTS,
                        characters({}), 0, nullptr, 0);
  };
  std::vector<meta::Schema> found;
  for (const Record& row : TRY(read_catalog(link_, kSchema + 1, list))) {
    found.push_back({row[kSchema], is_system_schema(row[kSchema])});
  }
  std::ranges::sort(found, {}, &meta::Schema::name);
  return found;
}

Result<std::vector<meta::Object>> StandardMetadata::tables(const Scope& scope) {
  // This function alone takes the catalog for a pattern too.
  const std::string catalog =
      escape_.empty() ? scope.database : replace_all(scope.database, escape_, escape_ + escape_);
  const Names names(*this, {.database = catalog, .schema = scope.schema}, {}, Names::As::kPatterns);
  std::vector<meta::Object> found;
  for (const Record& row : TRY(read_catalog(
           link_, kTableRemarks + 1, names.passed_to(api().tables, nullptr, SQLSMALLINT{})))) {
    meta::Object table{row[kName], sql::normalized_type(row[kTableType]), row[kTableRemarks]};
    const bool is_here = scope.schema.empty() || row[kSchema] == scope.schema;
    const bool is_internal = scope.schema.empty() && (row[kTableType].starts_with("SYSTEM ") ||
                                                      table.name.starts_with("sqlite_"));
    if (is_here && !is_internal && table.has_columns()) found.push_back(std::move(table));
  }
  return found;
}

Result<std::vector<meta::Object>> StandardMetadata::routines(const Scope& scope) {
  const Names names(*this, scope, {}, Names::As::kPatterns);
  std::vector<meta::Object> found;
  for (const Record& row : TRY(if_supported(
           read_catalog(link_, kProcedureType + 1, names.passed_to(api().procedures))))) {
    const bool is_function = parse_integer(row[kProcedureType]) == SQL_PT_FUNCTION;
    if (!scope.schema.empty() && row[kSchema] != scope.schema) continue;
    found.push_back({row[kName], is_function ? "FUNCTION" : "PROCEDURE", row[kProcedureRemarks]});
  }
  return found;
}

Result<IndexInfo> StandardMetadata::primary_key(const Scope& scope, std::string_view table) {
  const Names names(*this, scope, table, Names::As::kNames);
  Records rows =
      TRY(if_supported(read_catalog(link_, kKeyName + 1, names.passed_to(api().primary_keys))));
  sort_by_number(rows, kKeyPlace);
  IndexInfo key{.name = "PRIMARY", .unique = true, .primary = true};
  for (const Record& row : rows) {
    key.columns.push_back(row[kKeyColumn]);
    if (!row[kKeyName].empty()) key.name = row[kKeyName];
  }
  if (!rows.empty()) return key;
  // MariaDB's driver finds none on MySQL, where the index of that name is the key.
  for (const Record& row : TRY(index_parts(scope, table))) {
    if (row[kIndex] == key.name) key.columns.push_back(row[kIndexColumn]);
  }
  return key;
}

Result<Records> StandardMetadata::index_parts(const Scope& scope, std::string_view table) {
  const Start list =
      Names(*this, scope, table, Names::As::kNames)
          .passed_to(api().statistics, SQLUSMALLINT{SQL_INDEX_ALL}, SQLUSMALLINT{SQL_QUICK});
  Records rows = TRY(if_supported(read_catalog(link_, kFilter + 1, list)));
  sort_by_number(rows, kIndexPlace);
  return rows;
}

Result<std::vector<ColumnInfo>> StandardMetadata::columns(const Scope& scope,
                                                          std::string_view table) {
  if (table.empty()) return {};
  const Names names(*this, scope, table, Names::As::kPatterns);
  Records rows =
      TRY(read_catalog(link_, kPlace + 1, names.passed_to(api().columns, nullptr, SQLSMALLINT{})));
  keep_table(rows, scope, table);
  sort_by_number(rows, kPlace);
  const std::vector<std::string> key = TRY(primary_key(scope, table)).columns;
  std::vector<ColumnInfo> found;
  for (const Record& row : rows) {
    ColumnInfo& column = found.emplace_back(column_in(row));
    column.primary_key = std::ranges::count(key, column.name) > 0;
    if (link_.profile().bare_defaults && column.default_value) {
      column.default_value = requoted(*column.default_value);
    }
  }
  return found;
}

Result<std::vector<IndexInfo>> StandardMetadata::indexes(const Scope& scope,
                                                         std::string_view table) {
  if (table.empty()) return {};
  std::vector<IndexInfo> found;
  for (const Record& row : TRY(index_parts(scope, table))) {
    if (row[kIndex].empty()) continue;  // The table's own statistics.
    auto index = std::ranges::find(found, row[kIndex], &IndexInfo::name);
    if (index == found.end()) {
      index = found.insert(
          index,
          {.name = row[kIndex], .unique = !sql::is_true(row[kNonUnique]), .filter = row[kFilter]});
    }
    // An expression comes as its text, or not at all.
    const std::string& column = row[kIndexColumn];
    index->columns.push_back(column.empty() ? "?" : column);
    index->expressions.push_back(column.empty() || column.ends_with(')'));
  }

  IndexInfo key = TRY(primary_key(scope, table));
  if (key.columns.empty()) return found;
  auto backing = std::ranges::find(found, key.name, &IndexInfo::name);
  if (backing == found.end()) {
    backing = std::ranges::find_if(found, [&](const IndexInfo& index) {
      return index.unique && index.filter.empty() &&
             std::ranges::is_permutation(index.columns, key.columns);
    });
  }
  if (backing == found.end()) backing = found.insert(backing, std::move(key));
  backing->primary = true;
  return found;
}

Result<std::vector<ForeignKeyInfo>> StandardMetadata::foreign_keys(const Scope& scope,
                                                                   std::string_view table) {
  if (table.empty()) return {};
  const auto outgoing = [](SQLHSTMT statement, auto... ours) {
    return api().foreign_keys(statement, nullptr, 0, nullptr, 0, nullptr, 0, ours...);
  };
  const Start list = Names(*this, scope, table, Names::As::kNames).passed_to(outgoing);
  std::vector<ForeignKeyInfo> found;
  for (const Record& row : TRY(if_supported(read_catalog(link_, kForeignKey + 1, list)))) {
    // Keys to one table come interleaved. Those without a name are told apart by their order.
    const auto place = parse_integer(row[kPairPlace]).value_or(1);
    auto key = std::ranges::find_if(found, [&](const ForeignKeyInfo& each) {
      return each.name == row[kForeignKey] && each.referenced_table == row[kName] &&
             std::ssize(each.columns) + 1 == place;
    });
    if (key == found.end()) {
      key = found.insert(key, {.referenced_table = row[kName],
                               .on_update = rule_of(row[kOnUpdate]),
                               .on_delete = rule_of(row[kOnDelete]),
                               .name = row[kForeignKey],
                               .referenced_schema = has_schemas_ ? row[kSchema] : ""});
    }
    key->columns.push_back(row[kOurColumn]);
    key->referenced_columns.push_back(row[kTheirColumn]);
  }
  for (ForeignKeyInfo& key : found) {
    if (key.name.empty()) key.name = fmt::format("{}_{}_fkey", table, join(key.columns, "_"));
  }
  return found;
}

Result<std::vector<TriggerInfo>> StandardMetadata::triggers(const Scope& scope,
                                                            std::string_view table) {
  return read_triggers(link_, TRY(resolve(scope)), table);
}

Result<std::vector<std::string>> StandardMetadata::data_types() {
  std::vector<std::string> names = sql::first_column(TRY(read_catalog(
      link_, 1, [](SQLHSTMT statement) { return api().get_type_info(statement, SQL_ALL_TYPES); })));
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

}  // namespace agents::drivers::odbc
