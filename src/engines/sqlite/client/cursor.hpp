#pragma once

#include <memory>
#include <string_view>

#include "engines/sqlite/sql/guard.hpp"
#include "sql/driver.hpp"

namespace agents::engines::sqlite {

// Starts one statement on a connection whose guard is set to `intent`.
Result<std::unique_ptr<sql::Cursor>> open_cursor(const sqlite_api::Database& database,
                                                 std::string_view statement, sql::Intent intent,
                                                 Guard& guard);

}  // namespace agents::engines::sqlite
