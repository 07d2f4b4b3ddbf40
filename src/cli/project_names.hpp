#pragma once

#include <string>
#include <vector>

#include "cli/invocation.hpp"

// What short words mean inside a project.
namespace agents::cli {

// With each bare name that means nothing else, such as "db", turned into that of the project's
// resource.
[[nodiscard]] Arguments with_project_names(const Command& command, Arguments arguments,
                                           const Workspace& workspace);

// The operands, with "last" turned into the id of the project's last step. With --resource, "last"
// is left to mean the last of those.
Result<std::vector<std::string>> steps_meant(const Invocation& call);

}  // namespace agents::cli
