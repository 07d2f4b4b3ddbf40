#pragma once

#include <string>
#include <vector>

#include "tree/entry.hpp"

namespace agents::tree {

// Where a restore ends.
struct Goal {
  Tree tree;
  std::vector<std::string> warnings;  // Where that is not the target, and why.
};

// The target, but for what a restore keeps of the present: later work in git repositories, unless
// the scope has `exact_git`; files whose stored copy is damaged, if it has `skip_damaged`; and
// databases that are in use. `root` is where the programs that work in the tree see it.
Result<Goal> goal_of(const Tree& present, Tree target, const fs::path& root, const Job& job);

// Adds to an error about a damaged part of the target how to restore the rest.
[[nodiscard]] Error with_hint_to_skip(Error error);

}  // namespace agents::tree
