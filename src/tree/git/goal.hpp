#pragma once

#include "tree/compare/difference.hpp"
#include "tree/restore/amendments.hpp"

namespace agents::tree {

// Amends a restore, which would make `changes` in the tree at `root`, so that each git repository
// only gets back its index, HEAD and the branch that was checked out, and whatever it has lost. It
// keeps its later objects, refs, stashes and settings, and is left without the locks of either
// side.
Result<void> keep_later_git_work(const Difference& changes, const fs::path& root,
                                 Amendments& amendments, const Job& job);

}  // namespace agents::tree
