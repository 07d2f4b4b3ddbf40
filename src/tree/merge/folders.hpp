#pragma once

#include "tree/merge/run.hpp"

namespace agents::tree {

// Ours, with the changes from the base to theirs that the run takes.
Result<Tree> merge_patch(const Tree& base, const Tree& ours, const Tree& theirs,
                         const MergeRun& run);

}  // namespace agents::tree
