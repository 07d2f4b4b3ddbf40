#pragma once

#include "agents/context.hpp"
#include "store/index.hpp"

// What needs the store to itself.
namespace agents::store {

struct Space {
  std::uint64_t freed = 0;
  std::uint64_t kept = 0;
};

// Reads all packs, and puts every intact chunk into the index that it does not lead to.
Result<void> mend_index(Index& index, PackFolder& packs, const Context& context);

// Removes every chunk that is not in `live`. The packs must first confirm where the index says that
// each live one lies; otherwise the index is mended. It needs no more room than one chunk takes.
Result<Space> sweep(Index& index, PackFolder& packs, const DigestSet& live, bool dry_run,
                    const Context& context);

}  // namespace agents::store
