#pragma once

#include <cstdint>

#include "agents/checkpointable.hpp"
#include "base/os/file.hpp"

namespace agents::tree {

// The sum of the sizes of the files that a capture of `root` would hold. It opens none of them, and
// passes over what it cannot examine.
Result<std::uint64_t> measure_tree(const fs::path& root, const Scope& scope,
                                   const Context& context);

}  // namespace agents::tree
