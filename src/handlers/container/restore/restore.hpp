#pragma once

#include <memory>

#include "handlers/container/capture.hpp"

namespace agents::handlers::container {

// Restores files in place, whether the container runs or not. The engine writes them, so it works
// after the container's programs have been deleted. There is no lock and no transaction: a restore
// that fails midway leaves a mix of both states, and running it again finishes it.
Result<std::unique_ptr<Restore>> begin_restore(Root root, const Manifest& target, const Job& job);
// The same, towards the merge into what it captures. As in Checkpointable::begin_merge().
Result<std::unique_ptr<Restore>> begin_merge(Root root, Merge& merge, const Job& job);

}  // namespace agents::handlers::container
