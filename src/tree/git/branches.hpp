#pragma once

#include <set>
#include <string>
#include <vector>

#include "tree/git/refs.hpp"

namespace agents::tree {

// The work trees of one repository.
struct WorkTrees {
  // One that the restore puts back or removes. A HEAD is empty where it is absent.
  struct Returned {
    std::string folder;  // Of its HEAD, below the git folder.
    std::string head_now;
    std::string head_then;
  };

  std::vector<Returned> returned;
  std::set<std::string> held_elsewhere;  // The branches of those that stay as they are.
};

// Returns the branches that were checked out and brings back the refs and stashes that were lost.
// Every other ref stays, and each commit that a ref leaves gets a name.
Result<void> return_branches(const GitFolder& then, const Entry& now, const WorkTrees& work_trees);

}  // namespace agents::tree
