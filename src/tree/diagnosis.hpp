#pragma once

#include <vector>

#include "agents/diagnosis.hpp"
#include "tree/capture/capture.hpp"

namespace agents::tree {

// What a capture of the tree would leave out, and where a restore could not write. The root exists.
Result<std::vector<Finding>> diagnose_tree(const Root& root, const Scope& scope,
                                           const Context& context);

}  // namespace agents::tree
