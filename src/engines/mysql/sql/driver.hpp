#pragma once

#include <memory>

#include "engines/mysql/client/link.hpp"
#include "sql/driver.hpp"

namespace agents::engines::mysql {

[[nodiscard]] const sql::Driver& driver();

// A connection with Access::kSandbox over a session that the caller may go on using while it lives.
Result<std::unique_ptr<sql::Connection>> sandbox_on(std::unique_ptr<Link> link);

}  // namespace agents::engines::mysql
