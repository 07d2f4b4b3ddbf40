#pragma once

#include "agents/checkpointable.hpp"
#include "agents/handler.hpp"

namespace agents::engines::sqlite {

// As Checkpointable::capture. It reads no page if nothing has changed since `previous`.
Result<Manifest> capture_database(const HandlerConfig& config, const Manifest* previous,
                                  const Job& job);

}  // namespace agents::engines::sqlite
