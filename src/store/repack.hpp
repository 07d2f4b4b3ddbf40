#pragma once

#include <functional>

#include "agents/context.hpp"
#include "store/index.hpp"
#include "store/sweep.hpp"

namespace agents::store {

// Runs a moment's work with the exclusive lease.
using Alone = std::function<Result<void>(const std::function<Result<void>()>&)>;

enum class Repacking {
  kMerge,  // Only small packs, and only those of which the index knows every byte.
  kFree,   // Also compresses harder, and drops what the index does not list. The packs must have
           // confirmed the index.
};

// Rewrites packs beside other leases. It is alone only to remove those that it has copied.
Result<Space> repack(Index& index, PackFolder& packs, Repacking repacking, const Alone& alone,
                     const Context& context);

}  // namespace agents::store
