#pragma once

#include <string_view>

#include "agents/workspace.hpp"

// Thinning projects and merging small packs, in a process that nobody waits for.
namespace agents::project {

// The word after the program's name that makes it call do_upkeep().
inline constexpr std::string_view kUpkeepCommand = "__upkeep";

// Starts that process if the project or the store is due, and none is running. It returns at once,
// and the process keeps none of this one's streams open.
void thin_in_background(const Workspace& workspace, const ProjectRecord& project);
// The same for any project.
void thin_in_background(const Workspace& workspace);

// Does all that is due. A failure is kept for Workspace::status().
void do_upkeep(const Workspace& workspace);

}  // namespace agents::project
