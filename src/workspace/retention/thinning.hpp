#pragma once

#include "agents/context.hpp"
#include "catalog/home.hpp"

namespace agents::workspace {

// Merges the store's small packs, beside other commands. It removes no chunk.
Result<void> merge_small_packs(const catalog::Home& home, const Context& context);

}  // namespace agents::workspace
