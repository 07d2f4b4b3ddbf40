#pragma once

#include "agents/workspace.hpp"

namespace agents::project {

// Starts this program's `agents gc --project` as a process of its own, if the project is due to be
// thinned. It returns at once, and the process keeps none of this one's streams open.
void thin_in_background(const Workspace& workspace, const ProjectRecord& project);

}  // namespace agents::project
