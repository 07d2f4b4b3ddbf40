#pragma once

#include "engines/postgres/merge/draft.hpp"

namespace agents::engines::postgres {

// Blocks the merge where an entry of the finished draft would lack what it needs.
void check_dependencies(const Versions& versions, const Draft& draft, Merge& merge);

}  // namespace agents::engines::postgres
