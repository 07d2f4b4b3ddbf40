#pragma once

#include "sql/direct.hpp"

namespace agents::engines::mysql {

// Without a database, it selects `information_schema`. A lost connection is not made again.
Result<std::unique_ptr<sql::DirectConnection>> connect_for_dbx(const sql::Login& login,
                                                               const Context& context);

}  // namespace agents::engines::mysql
