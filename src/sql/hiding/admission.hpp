#pragma once

#include <string>
#include <string_view>

#include "sql/driver.hpp"
#include "sql/hiding/hidden_columns.hpp"

namespace agents::sql {

// What to run for the statement. In a query that takes whole rows, each table with hidden columns
// becomes a subquery with a mask in their place, so the engine never reads them. Whatever else
// could reveal one fails with kPermissionDenied.
Result<std::string> admit(std::string_view statement, Intent intent, const HiddenColumns& hidden);

// Fails if a copy of hidden columns would come to light without that table.
Result<void> admit_drop(std::string_view table, const HiddenColumns& hidden);

}  // namespace agents::sql
