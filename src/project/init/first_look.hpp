#pragma once

#include "project/init/plan.hpp"

namespace agents::project {

// Examines the registered resources, and checkpoints them if one is new. Whatever is wrong goes
// into the result: it fails only if it is cancelled, or the state folder fails.
Result<void> take_first_look(const Workspace& workspace, const Work& work, InitResult& result,
                             const Context& context);

}  // namespace agents::project
