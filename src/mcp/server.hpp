#pragma once

#include <stop_token>

#include "agents/workspace.hpp"
#include "mcp/options.hpp"

namespace agents::mcp {

// Serves one client on standard input and output, until the input ends or a stop is requested.
// The client reaches the resources that the selectors name now.
Result<void> serve_stdio(const Workspace& workspace, ServerOptions options,
                         const std::stop_token& stop);

}  // namespace agents::mcp
