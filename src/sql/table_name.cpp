#include "sql/table_name.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace agents::sql {
namespace {

// "sales.orders" has two parts. One that holds a dot or starts with a quote is already quoted.
std::string quoted_parts(std::string_view name, const sql::Dialect& dialect) {
  std::size_t end = 0;
  while (end < name.size() && name[end] == '"') {
    end = std::min(name.find('"', end + 1), name.size() - 1) + 1;
  }
  const std::size_t dot = name.find('.', end);
  const std::string_view part = name.substr(0, dot);
  std::string first = dialect.quote(
      end < 2 ? std::string(part) : replace_all(part.substr(1, part.size() - 2), "\"\"", "\""));
  if (dot == std::string_view::npos) return first;
  return first + "." + quoted_parts(name.substr(dot + 1), dialect);
}

}  // namespace

std::string table_in_sql(const TableInfo& table, const Dialect& dialect) {
  std::string whole = dialect.quote(table.name);
  // The engines that know backticks name no schema, and DuckDB shows a name with a dot as it is.
  if (dialect.backtick_identifiers || contains(table.definition, " " + whole)) return whole;
  return quoted_parts(table.name, dialect);
}

}  // namespace agents::sql
