#pragma once

#include <filesystem>
#include <string_view>

#include "agents/workspace.hpp"

namespace agents {

// Workspace::status() as seen from a folder. Without a selector it is that of the project around
// the folder, if there is one. It also points out where a project's file or hooks are not as they
// were applied, and an agents.yaml around the folder that never was.
[[nodiscard]] Result<Status> project_status(const Workspace& workspace,
                                            const std::filesystem::path& folder,
                                            std::string_view selector = {},
                                            const Context& context = {});

}  // namespace agents
