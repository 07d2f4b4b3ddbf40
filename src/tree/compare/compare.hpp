#pragma once

#include "agents/checkpointable.hpp"
#include "tree/entry.hpp"

namespace agents::tree {

// Files with their lines, databases with their rows, and each `.git` folder as a summary.
Result<ResourceChanges> compare_trees(const Manifest& before, const Manifest& after,
                                      const DiffLimits& limits, const Job& job);

// Fills in how the lines of two files differ; null is absent. The patch is taken from the budget.
Result<void> compare_lines(const Entry* before, const Entry* after, FileChange& change,
                           std::size_t& patch_budget, const Job& job);

}  // namespace agents::tree
