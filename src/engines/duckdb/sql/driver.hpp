#pragma once

#include "engines/duckdb/client/user_database.hpp"
#include "sql/driver.hpp"

namespace agents::engines::duckdb {

[[nodiscard]] const sql::Driver& driver();

// The database must have been opened for writing.
[[nodiscard]] std::unique_ptr<sql::Connection> connect_for_writing(
    std::unique_ptr<UserDatabase> database, const HandlerConfig& config);

}  // namespace agents::engines::duckdb
