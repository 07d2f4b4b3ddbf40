#pragma once

#include "engines/postgres/merge/draft.hpp"

namespace agents::engines::postgres {

// Gives the draft its tables, with their entries and rows. The link may be null.
Result<void> merge_tables(const Versions& versions, Link* link, Merge& merge, Draft& draft,
                          const Job& job);

}  // namespace agents::engines::postgres
