#pragma once

#include "engines/engine.hpp"

namespace agents::engines::duckdb {

// As Engine::isolate. Both states are captured under the lock with which DuckDB runs the trial.
Result<std::optional<Transition>> run_isolated(const HandlerConfig& config, const Trial& trial,
                                               const Job& job);

}  // namespace agents::engines::duckdb
