#pragma once

#include <memory>

#include "agents/checkpointable.hpp"
#include "agents/handler.hpp"

namespace agents::engines::duckdb {

// As in Checkpointable.
Result<std::unique_ptr<Restore>> begin_restore(const HandlerConfig& config, const Manifest& target,
                                               const Job& job);

}  // namespace agents::engines::duckdb
