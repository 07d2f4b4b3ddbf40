#pragma once

#include <functional>

#include "agents/history.hpp"
#include "remote/walk.hpp"

namespace agents::remote {

// Picks the ids to remove from a remote's checkpoints, which are oldest first.
using Choice = std::function<Result<Names>(const Checkpoints&)>;

// Removes checkpoints, and frees what the others do not need. Other machines may push, pull and
// prune meanwhile; docs/internals/remote.md says why that is safe.
Result<GcResult> prune(Repository& repository, const Choice& choose, bool dry_run,
                       const Context& context);

}  // namespace agents::remote
