#pragma once

#include <memory>

#include "tree/capture/capture.hpp"
#include "tree/compare/difference.hpp"

namespace agents::tree {

// What a restore has to change; nothing if it is done. It spares what the target could not capture.
Result<std::optional<Difference>> plan_between(const Manifest& present, const Tree& target,
                                               const Job& job);

// A tree has no lock and no transaction: a restore that fails midway leaves a mix of both states,
// and running it again finishes it. Only the databases in it are locked. It ends at goal_of().
Result<std::unique_ptr<Restore>> begin_restore(Root root, const Manifest& target, const Job& job);
// The same, towards the merge into what it captures. As in Checkpointable::begin_merge().
Result<std::unique_ptr<Restore>> begin_merge(Root root, Merge& merge, const Job& job);

}  // namespace agents::tree
