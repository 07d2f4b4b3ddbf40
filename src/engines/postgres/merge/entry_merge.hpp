#pragma once

#include "engines/postgres/merge/draft.hpp"

namespace agents::engines::postgres {

// Gives a draft that has its tables all other entries, and the rows of its materialized views.
Result<void> merge_entries(const Versions& versions, Merge& merge, Draft& draft);

}  // namespace agents::engines::postgres
