#pragma once

#include <functional>
#include <memory>

#include "agents/checkpointable.hpp"
#include "agents/handler.hpp"

namespace agents::engines::duckdb {

// As in Checkpointable.
Result<std::unique_ptr<Restore>> begin_restore(const HandlerConfig& config, const Manifest& target,
                                               const Job& job);

// The same towards a goal that is worked out under the lock, from the state that is found.
using GoalFrom = std::function<Result<Manifest>(const Manifest& present)>;
Result<std::unique_ptr<Restore>> begin_restore(const HandlerConfig& config, GoalFrom goal_from,
                                               const Job& job);

}  // namespace agents::engines::duckdb
