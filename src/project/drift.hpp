#pragma once

#include <vector>

#include "agents/workspace.hpp"

namespace agents::project {

// Where agents.yaml, the registry or the environment differs from what was applied. It connects to
// nothing.
[[nodiscard]] std::vector<Finding> drift_of(const Workspace& workspace,
                                            const ProjectRecord& project);

}  // namespace agents::project
