#pragma once

#include <string>
#include <vector>

#include "agents/project.hpp"
#include "project/init/requests.hpp"

namespace agents::project {

// What is to become of one entry of agents.yaml.
struct Registration {
  PlannedResource planned;
  Wanted wanted;
  ResourcePreview preview;
};

// In the file's order. It connects to nothing, and reads nothing outside the project without a
// yes. What is registered already has had its yes.
Result<std::vector<Registration>> plan_registrations(const Workspace& workspace,
                                                     const fs::path& root,
                                                     const std::string& project,
                                                     const ProjectFile& file,
                                                     const InitOptions& options);

// The warning that the environment would choose another database than the env file does, if it
// does.
[[nodiscard]] std::optional<Finding> overridden_variables(const Registration& registration);

}  // namespace agents::project
