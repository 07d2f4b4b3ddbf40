#pragma once

#include <cstddef>
#include <functional>

#include "agents/result.hpp"

namespace agents {

// Calls `work` for each index below `count`, on this thread and on any core that is idle. Calls
// may nest: a core that runs out of work joins whichever loop asks next. After a failure no
// further index is started, and the first failure is returned.
Result<void> parallel_for(std::size_t count, const std::function<Result<void>(std::size_t)>& work);

}  // namespace agents
