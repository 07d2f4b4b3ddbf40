#pragma once

#include <string>
#include <vector>

#include "engines/postgres/client/link.hpp"
#include "sql/driver.hpp"

// DDL to be read, straight from the catalogs: it needs no pg_dump, and sees an open transaction.
// Checkpoints do not rely on it.
namespace agents::engines::postgres {

Result<std::vector<sql::SchemaObject>> read_schema(Link& link);

// Of the table or view with that id.
Result<std::string> read_definition(Link& link, const std::string& oid);

}  // namespace agents::engines::postgres
