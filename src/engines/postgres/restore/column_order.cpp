#include "engines/postgres/restore/column_order.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/schema/ddl_tokens.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

constexpr const char* kStoredColumns = R"sql(
  SELECT attname FROM pg_attribute
  WHERE attrelid = $1::regclass AND attnum > 0 AND attgenerated = '' ORDER BY attnum)sql";

// Parents must agree on how a column is stored.
constexpr const char* kParentsStorage = R"sql(
  SELECT string_agg(format('ALTER TABLE %s ALTER %I SET STORAGE %s;', $2::text, attname,
    CASE attstorage WHEN 'p' THEN 'PLAIN' WHEN 'e' THEN 'EXTERNAL' WHEN 'm' THEN 'MAIN'
                    ELSE 'EXTENDED' END), '')
  FROM pg_inherits JOIN pg_attribute ON attrelid = inhparent JOIN pg_type t ON t.oid = atttypid
  WHERE inhrelid = $1::regclass AND attstorage <> typstorage AND attgenerated = '')sql";

}  // namespace

// The order comes from a first parent that has all the columns, and is then given up. Unlike
// ALTER TABLE … INHERIT, that leaves the inherited columns as not the child's own.
Result<std::string> reordering_of(Link& link, const Entry& entry, const rows::Table& wanted) {
  const std::vector<sql::Token> tokens = sql::tokenize(entry.create, kDialect);
  const std::size_t inherits = ddl::find(tokens, {")", "INHERITS", "("});
  if (inherits == tokens.size()) return "";
  const std::string table = qualified_name(entry.schema, entry.tag);
  std::vector<std::string> order;
  std::vector<std::string> wanted_order;
  for (const Record& row : TRY(link.query(kStoredColumns, {table}))) {
    order.push_back(kDialect.quote(row[0]));
  }
  wanted_order.reserve(wanted.columns.size());
  for (const rows::Column& each : wanted.columns) wanted_order.push_back(kDialect.quote(each.name));
  if (order == wanted_order) return "";

  const std::string pattern = qualified_name(entry.schema, "agents_column_order");
  const std::string storage = TRY(link.record(kParentsStorage, {table, pattern}))[0];
  ddl::Edits create(entry.create);
  create.append(tokens[inherits + 2], pattern + ", ");
  return fmt::format(
      "CREATE TABLE {0} AS SELECT {1} FROM {2} WITH NO DATA; {3} DROP TABLE {2}; {4}"
      "ALTER TABLE {2} NO INHERIT {0}; DROP TABLE {0};",
      pattern, join(wanted_order, ", "), table, storage, create.apply());
}

}  // namespace agents::engines::postgres
