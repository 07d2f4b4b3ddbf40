#pragma once

#include <string_view>
#include <vector>

#include "drivers/odbc/link.hpp"
#include "sql/metadata.hpp"

namespace agents::drivers::odbc {

// ODBC has no function for triggers, so this asks the database's own catalog. It gives none if it
// does not know where that database keeps them.
Result<std::vector<TriggerInfo>> read_triggers(Link& link, const sql::Scope& scope,
                                               std::string_view table);

}  // namespace agents::drivers::odbc
