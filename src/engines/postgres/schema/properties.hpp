#pragma once

#include <vector>

#include "engines/postgres/client/link.hpp"
#include "sql/driver.hpp"

namespace agents::engines::postgres {

// What the properties will be compared with. Another database has another name, and may have
// another owner, neither of which is a difference in its definitions.
enum class Against { kItself, kAnotherDatabase };

// What read_schema() leaves out: comments, owners, privileges, options, and the rarer objects. The
// two stand in for pg_dump, which cannot see our own transaction.
Result<std::vector<sql::SchemaObject>> read_properties(Link& link, Against against);

}  // namespace agents::engines::postgres
