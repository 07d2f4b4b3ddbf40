#pragma once

#include "agents/cloneable.hpp"
#include "handlers/container/files.hpp"

namespace agents::handlers::container {

// The state that `change` would lead to. It edits the capture `present`, and not the container.
Result<Manifest> change_captured(const Files& files, const HandlerConfig& config,
                                 const Manifest& present, const Change& change, const Job& job);

}  // namespace agents::handlers::container
