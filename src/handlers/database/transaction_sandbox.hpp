#pragma once

#include <memory>

#include "agents/operations.hpp"
#include "sql/driver.hpp"

namespace agents::handlers {

// Begins a transaction on a connection opened with Access::kSandbox.
Result<std::unique_ptr<Sandbox>> begin_transaction_sandbox(
    std::unique_ptr<sql::Connection> connection);

}  // namespace agents::handlers
