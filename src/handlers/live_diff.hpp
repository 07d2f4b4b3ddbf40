#pragma once

#include "agents/checkpointable.hpp"
#include "agents/handler.hpp"

namespace agents::handlers {

// Compares two locations of one kind by capturing both into a temporary store. The hashes are
// those of the captured states.
Result<DiffResult> diff_live(Checkpointable& ours, Checkpointable& theirs, const Scope& scope,
                             const HandlerConfig& config, const DiffLimits& limits,
                             const Context& context);

}  // namespace agents::handlers
