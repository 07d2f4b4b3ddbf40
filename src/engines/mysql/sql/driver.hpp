#pragma once

#include <memory>

#include "engines/mysql/client/link.hpp"
#include "sql/driver.hpp"

namespace agents::engines::mysql {

[[nodiscard]] const sql::Driver& driver();

// A connection with Access::kSandbox over a session that the caller may go on using while it lives.
Result<std::unique_ptr<sql::Connection>> sandbox_on(std::unique_ptr<Link> link);

// The same with Access::kWrite. If there is a `before_drop`, drop() first calls that, and fails
// with it.
using DropWatch = std::function<Result<void>(std::string_view table)>;
Result<std::unique_ptr<sql::Connection>> writer_on(std::unique_ptr<Link> link, bool confined,
                                                   DropWatch before_drop = {});

}  // namespace agents::engines::mysql
