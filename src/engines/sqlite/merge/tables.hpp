#pragma once

#include <set>
#include <string>

#include "engines/sqlite/merge/draft.hpp"

namespace agents::engines::sqlite {

// Merges the chosen tables and views into the draft, with their indexes and triggers.
Result<void> merge_tables(Draft& draft, const std::set<std::string>& chosen);

}  // namespace agents::engines::sqlite
