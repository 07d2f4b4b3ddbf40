#pragma once

#include <cstdint>

#include "remote/walk.hpp"

// Which packs gc gives up, and how it keeps what is still needed of them.
namespace agents::remote {

struct Retirement {
  Names packs;              // With those that are retired already.
  std::uint64_t freed = 0;  // About how much their deletion gains.
};

// The packs that are mostly garbage or copies, damaged, or one of many small ones. It spares those
// of the pushes that are under way.
[[nodiscard]] Retirement choose_retirement(const Repository& repository,
                                           const store::DigestSet& live, const Names& notices);

// Sees to it that each live chunk of these retired packs has a good copy in a dependable one.
// Returns those of them that can be deleted then.
Result<Names> evacuate(Repository& repository, const Names& packs, const store::DigestSet& live,
                       const Context& context);

}  // namespace agents::remote
