#pragma once

#include <functional>
#include <memory>

#include "drivers/odbc/link.hpp"
#include "sql/records.hpp"

namespace agents::drivers::odbc {

// One of ODBC's functions that leave a result in a statement.
using Start = std::function<SQLRETURN(SQLHSTMT)>;

Result<std::unique_ptr<sql::Cursor>> open_cursor(Link& link, const Start& start);

// All of a catalog function's rows, each with at least `width` fields.
Result<sql::Records> read_catalog(Link& link, std::size_t width, const Start& start);

}  // namespace agents::drivers::odbc
