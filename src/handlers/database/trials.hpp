#pragma once

#include <optional>

#include "agents/cloneable.hpp"
#include "engines/engine.hpp"

namespace agents::handlers {

// As Rehearsable::rehearse: hands the change a stand-in, which passes it to the engine as a trial.
Result<std::optional<ResourceChanges>> dry_run_in_transaction(
    const engines::Engine& engine, const HandlerConfig& config, const Change& change,
    const Manifest* previous, const DiffLimits& limits, const Job& job);

// As Isolating::isolate, likewise.
Result<std::optional<Transition>> isolate_in_engine(const engines::Engine& engine,
                                                    const HandlerConfig& config,
                                                    const Change& change, const Manifest& latest,
                                                    const Job& job);

}  // namespace agents::handlers
