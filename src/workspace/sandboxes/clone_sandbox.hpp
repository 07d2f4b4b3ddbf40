#pragma once

#include <memory>

#include "agents/workspace.hpp"

namespace agents::workspace {

// A registered clone behind the Sandbox interface.
[[nodiscard]] std::unique_ptr<Sandbox> as_sandbox(Workspace workspace, ResourceHandle clone);

}  // namespace agents::workspace
