#include "engines/postgres/restore/column_order.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/schema/ddl_tokens.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/schema/table_parts.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "engines/postgres/sql/values.hpp"

namespace agents::engines::postgres {
namespace {

constexpr const char* kStoredColumns = R"sql(
  SELECT attname FROM pg_attribute
  WHERE attrelid = $1::regclass AND attnum > 0 AND attgenerated = '' ORDER BY attnum)sql";

// Parents must agree on how a column is stored. This gives the table {1} that of the parents of
// {0}.
constexpr std::string_view kTakeParentsStorage = R"sql(BEGIN EXECUTE coalesce((
  SELECT string_agg(format('ALTER TABLE %s ALTER %I SET STORAGE %s;', {1}, attname,
    CASE attstorage WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN'
                    ELSE 'EXTENDED' END), '')
  FROM pg_inherits JOIN pg_attribute ON attrelid = inhparent JOIN pg_type t ON t.oid = atttypid
  WHERE inhrelid = {0}::regclass AND attstorage <> typstorage AND attgenerated = ''), ''); END)sql";

// The place of the first parent's name; at least the number of tokens if there is none.
std::size_t place_of_parents(ddl::Tokens tokens) {
  return ddl::find(tokens, {")", "INHERITS", "("}) + 3;
}

// The order comes from a first parent that has all the columns, and is then given up. Unlike
// ALTER TABLE … INHERIT, that leaves the inherited columns as not the child's own.
std::string reordering_from(const std::vector<std::string>& order, const Entry& entry,
                            ddl::Tokens tokens, const rows::Table& wanted) {
  if (std::ranges::equal(order, wanted.columns, {}, {}, &rows::Column::name)) return "";
  std::vector<std::string> columns;
  columns.reserve(wanted.columns.size());
  for (const rows::Column& each : wanted.columns) columns.push_back(kDialect.quote(each.name));
  const std::string table = qualified_name(entry.schema, entry.tag);
  const std::string pattern = qualified_name(entry.schema, "agents_column_order");
  const std::string storage =
      fmt::format(kTakeParentsStorage, string_constant(table), string_constant(pattern));
  ddl::Edits create(entry.create);
  create.append(tokens[place_of_parents(tokens) - 1], pattern + ", ");
  return fmt::format(
      "CREATE TABLE {0} AS SELECT {1} FROM {2} WITH NO DATA;\nDO {3};\nDROP TABLE {2};\n{4}"
      "ALTER TABLE {2} NO INHERIT {0};\nDROP TABLE {0};",
      pattern, join(columns, ", "), table, string_constant(storage), create.apply());
}

}  // namespace

Result<std::string> reordering_of(Link& link, const Entry& entry, const rows::Table& wanted) {
  const std::vector<sql::Token> tokens = sql::tokenize(entry.create, kDialect);
  if (place_of_parents(tokens) >= tokens.size()) return "";
  std::vector<std::string> order;
  for (Record& row : TRY(link.query(kStoredColumns, {qualified_name(entry.schema, entry.tag)}))) {
    order.push_back(std::move(row[0]));
  }
  return reordering_from(order, entry, tokens, wanted);
}

std::string reordering_of(const Entry& entry, const rows::Snapshot& wanted) {
  const std::vector<sql::Token> tokens = sql::tokenize(entry.create, kDialect);
  const rows::Table* table = wanted.table(display_name(entry.schema, entry.tag));
  if (table == nullptr || place_of_parents(tokens) >= tokens.size()) return "";
  std::vector<std::string> order;
  const auto add = [&](const std::string& name) {
    if (std::ranges::count(order, name) == 0) order.push_back(name);
  };
  // Each is `schema . name` and a comma or the closing parenthesis.
  for (std::size_t at = place_of_parents(tokens); sql::is_at(tokens, at + 1, "."); at += 4) {
    const rows::Table* parent =
        wanted.table(display_name(tokens[at].spelled(), tokens.at(at + 2).spelled()));
    if (parent == nullptr) continue;
    for (const rows::Column& column : parent->columns) add(column.name);
  }
  const TableParts parts = TableParts::of(entry).value_or(TableParts());
  for (const TableParts::Column& column : parts.columns) {
    if (column.generation.empty()) add(column.spelled_name());
  }
  return reordering_from(order, entry, tokens, *table);
}

}  // namespace agents::engines::postgres
