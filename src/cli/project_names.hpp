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

// The values of --resource. Without any, "last" among the operands keeps to the project.
Result<std::vector<std::string>> resources_meant(const Invocation& call);

}  // namespace agents::cli
