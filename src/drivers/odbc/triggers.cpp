#include "drivers/odbc/triggers.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"
#include "drivers/odbc/cursor.hpp"
#include "engines/sqlite/schema/ddl.hpp"

namespace agents::drivers::odbc {
namespace {

// The names are matched here and not in the query, which so holds no text of the user's.
Result<sql::Records> read_all(Link& link, std::size_t width, const std::string& query) {
  return read_catalog(link, width, [&query](SQLHSTMT statement) {
    return api().exec_direct(statement, characters(query), SQL_NTS);
  });
}

Result<std::vector<TriggerInfo>> in_sqlite_master(Link& link, std::string_view table) {
  std::vector<TriggerInfo> found;
  for (const sql::Record& row : TRY(read_all(
           link, 3, "SELECT tbl_name, name, sql FROM sqlite_master WHERE type = 'trigger'"))) {
    if (!equals_ignoring_case(row[0], table)) continue;
    found.push_back(engines::sqlite::parse_trigger(row[1], row[2]));
  }
  return found;
}

// It has a row for each of a trigger's events.
Result<std::vector<TriggerInfo>> in_information_schema(Link& link, const sql::Scope& scope,
                                                       std::string_view table) {
  const std::string& schema = scope.schema.empty() ? scope.database : scope.schema;
  std::vector<TriggerInfo> found;
  for (const sql::Record& row : TRY(read_all(link, 6, R"sql(
      SELECT event_object_schema, event_object_table, trigger_name, event_manipulation,
             action_timing, action_statement
      FROM information_schema.triggers ORDER BY 3, 4)sql"))) {
    if (row[0] != schema || row[1] != table) continue;
    if (!found.empty() && found.back().name == row[2]) {
      found.back().event += " OR " + row[3];
    } else {
      found.push_back({.name = row[2], .timing = row[4], .event = row[3], .definition = row[5]});
    }
  }
  return found;
}

}  // namespace

Result<std::vector<TriggerInfo>> read_triggers(Link& link, const sql::Scope& scope,
                                               std::string_view table) {
  const std::string product = to_lower(link.text_info(SQL_DBMS_NAME));
  if (product.starts_with("sqlite")) return in_sqlite_master(link, table);
  // To ask a database that has no such view would be an error, which may end its transaction.
  for (const std::string_view known : {"mariadb", "mysql", "postgresql"}) {
    if (product.starts_with(known)) return in_information_schema(link, scope, table);
  }
  return {};
}

}  // namespace agents::drivers::odbc
