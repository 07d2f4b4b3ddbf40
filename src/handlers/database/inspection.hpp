#pragma once

#include <string_view>
#include <vector>

#include "agents/operations.hpp"
#include "sql/driver.hpp"

// Looking at a database, for every handler that has a driver.
namespace agents::handlers {

// One table or view, or all of them if `table` is empty.
Result<std::vector<TableInfo>> describe_tables(sql::Connection& connection, std::string_view table,
                                               const Context& context);

// A database that does not exist counts as empty.
Result<DiffResult> compare_schemas(const sql::Driver& driver, const HandlerConfig& ours,
                                   const HandlerConfig& theirs, const Context& context);

}  // namespace agents::handlers
