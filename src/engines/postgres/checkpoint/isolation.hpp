#pragma once

#include <optional>

#include "agents/cloneable.hpp"
#include "engines/engine.hpp"

namespace agents::engines::postgres {

// As Engine::isolate. Both states and the change between them share one snapshot.
Result<std::optional<Transition>> isolate(const HandlerConfig& config, const Trial& trial,
                                          const Job& job);

}  // namespace agents::engines::postgres
