#pragma once

#include <chrono>
#include <stop_token>
#include <string>

#include "agents/workspace.hpp"
#include "hooks/reply.hpp"

namespace agents::hooks {

struct HookOptions {
  Client client = Client::kClaude;
  HookLevel level = HookLevel::kProject;
  WorkspaceOptions workspace;
  // It ends before the client's own limit, at which the tool would run without a checkpoint.
  std::chrono::milliseconds timeout = std::chrono::seconds(project::kHookTimeoutSeconds - 60);
};

// Makes steps of a client's event, and gives the answer to any outcome in that client's terms.
// Work that does not stop when its time is up is left running, so end the process afterwards.
[[nodiscard]] Reply answer_event(const std::string& text, const HookOptions& options,
                                 const std::stop_token& stop);

}  // namespace agents::hooks
