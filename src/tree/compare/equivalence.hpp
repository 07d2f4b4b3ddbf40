#pragma once

#include "agents/checkpointable.hpp"
#include "tree/compare/difference.hpp"

namespace agents::tree {

// Whether two captured trees hold the same in all that the job's scope covers. Databases are
// judged by their engines, and a git index by what is staged in it.
Result<bool> equivalent(const Manifest& one, const Manifest& other, const Job& job);

// The same for the two sides of a difference, and all below it.
Result<bool> equivalent(const Difference& difference, const Job& job);

}  // namespace agents::tree
