#pragma once

#include <memory>

#include "agents/viewable.hpp"
#include "engines/engine.hpp"
#include "engines/past.hpp"

namespace agents::handlers {

// Queries and describes a captured database. Its SQL reaches nothing else, not even data files,
// which would be those of the present. What `request` refers to must outlive it.
Result<std::unique_ptr<ResourceHandler>> view_database(const engines::Engine& engine,
                                                       HandlerConfig config,
                                                       engines::PastRequest request,
                                                       const Job& job);

// The configuration with which a view connects.
[[nodiscard]] HandlerConfig confined_for_view(HandlerConfig config);

}  // namespace agents::handlers
