#pragma once

#include <memory>

#include "agents/checkpointable.hpp"
#include "agents/handler.hpp"
#include "base/advice.hpp"

namespace agents::handlers {

// A server's database as far as its captured state tells without a server: it can be listed, read
// and described. A query fails with `advice`.
Result<std::unique_ptr<ResourceHandler>> view_definitions(const Manifest& state, Advice advice,
                                                          const Job& job);

}  // namespace agents::handlers
