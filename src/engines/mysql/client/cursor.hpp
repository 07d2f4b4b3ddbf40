#pragma once

#include <memory>
#include <string_view>

#include "engines/mysql/client/link.hpp"
#include "sql/driver.hpp"

namespace agents::engines::mysql {

// Starts a statement and streams its rows. `counts_rows` is false for a statement that reports
// rows which it did not change, as ALTER TABLE does for those that it copies.
Result<std::unique_ptr<sql::Cursor>> open_cursor(Link& link, std::string_view statement,
                                                 bool counts_rows);

// The same for a query. As text the server sends only six digits of a FLOAT, so a result that has
// one is fetched in binary.
Result<std::unique_ptr<sql::Cursor>> open_query(Link& link, std::string_view query);

}  // namespace agents::engines::mysql
