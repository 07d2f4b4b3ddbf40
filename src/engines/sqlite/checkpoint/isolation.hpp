#pragma once

#include "engines/engine.hpp"

namespace agents::engines::sqlite {

// As Engine::isolate. The two states are those at the start and at the commit of the trial's own
// transaction.
Result<std::optional<Transition>> isolate_trial(const HandlerConfig& config, const Trial& trial,
                                                const Job& job);

}  // namespace agents::engines::sqlite
