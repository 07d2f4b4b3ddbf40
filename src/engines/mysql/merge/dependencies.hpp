#pragma once

#include "agents/merge.hpp"
#include "engines/mysql/schema/inventory.hpp"

namespace agents::engines::mysql {

// Blocks the merge for each definition of the result that lacks something which it had on its own
// side, and for each name that two objects would have. What may be skipped instead is removed, as
// is a histogram without its column.
void check_dependencies(Inventory& result, const Inventory& ours, const Inventory& theirs,
                        Merge& merge);

}  // namespace agents::engines::mysql
