#pragma once

#include "sql/direct.hpp"

namespace agents::engines::duckdb {

// The database is a file, which is created if it is missing, or ":memory:". Connections to the
// same one share it, and it stays locked against other processes until the last has closed.
Result<std::unique_ptr<sql::DirectConnection>> connect_for_dbx(const sql::Login& login,
                                                               const Context& context);

}  // namespace agents::engines::duckdb
