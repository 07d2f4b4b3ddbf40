#pragma once

#include "agents/cloneable.hpp"

namespace agents::tree {

struct MergedState {
  Manifest state;
  std::vector<std::string> conflicts;
};

// Lays what `clone` has changed since `base` over `original`. A path conflicts if both have changed
// it in different ways, or if one has removed a folder in which the other has changed something.
Result<MergedState> merge_trees(const Manifest& base, const Manifest& original,
                                const Manifest& clone, const Job& job);

}  // namespace agents::tree
