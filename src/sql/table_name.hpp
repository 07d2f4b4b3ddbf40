#pragma once

#include <string>

#include "agents/schema.hpp"
#include "sql/dialect.hpp"

namespace agents::sql {

// How a statement names a table that `describe` has given.
[[nodiscard]] std::string table_in_sql(const TableInfo& table, const Dialect& dialect);

}  // namespace agents::sql
