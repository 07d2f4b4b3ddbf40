#pragma once

#include <memory>

#include "sql/driver.hpp"

namespace agents::engines::postgres {

class Link;

[[nodiscard]] const sql::Driver& driver();

// A connection with Access::kSandbox over a link that the caller may go on using while that lives.
Result<std::unique_ptr<sql::Connection>> sandbox_on(std::unique_ptr<Link> link);
// The same with Access::kWrite.
Result<std::unique_ptr<sql::Connection>> writer_on(std::unique_ptr<Link> link, bool confined);

}  // namespace agents::engines::postgres
