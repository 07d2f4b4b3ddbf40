#pragma once

#include "sql/direct.hpp"

namespace agents::engines::postgres {

// Without a database, it connects to `postgres`. A lost connection is not made again.
Result<std::unique_ptr<sql::DirectConnection>> connect_for_dbx(const sql::Login& login,
                                                               const Context& context);

}  // namespace agents::engines::postgres
