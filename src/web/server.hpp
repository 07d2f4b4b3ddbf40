#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <string>

#include "agents/workspace.hpp"

namespace agents::web {

struct ServerOptions {
  std::string selector;    // Empty for every resource.
  std::uint16_t port = 0;  // Any free one if 0.
  // Hears the page's address, which holds the token, once the port is open.
  std::function<Result<void>(const std::string& url)> on_ready;
};

// Serves the page of `agents ui` on the loopback address until a stop is requested.
Result<void> serve(const Workspace& workspace, const ServerOptions& options,
                   const std::stop_token& stop);

}  // namespace agents::web
