#pragma once

#include "tree/capture/omissions.hpp"
#include "tree/compare/difference.hpp"

namespace agents::tree {

// Judges what is `left` between the tree that carrying out `plan` has reached and its goal. What
// other programs have written since, and what this user or file system cannot set, goes into
// `notes`. Anything else is a failure.
Result<void> judge_shortfalls(const Difference& left, const Difference& plan, const fs::path& root,
                              Omissions& notes);

}  // namespace agents::tree
