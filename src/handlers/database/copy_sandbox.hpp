#pragma once

#include <memory>

#include "agents/operations.hpp"
#include "engines/engine.hpp"

namespace agents::handlers {

// The `transaction_rollback` sandbox of an engine without savepoints: a confined, temporary copy
// of the database. It holds no lock on the original.
Result<std::unique_ptr<Sandbox>> begin_copy_sandbox(const engines::Engine& engine,
                                                    const HandlerConfig& config,
                                                    const Context& context);

}  // namespace agents::handlers
