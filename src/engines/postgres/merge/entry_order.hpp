#pragma once

#include "engines/postgres/merge/draft.hpp"

namespace agents::engines::postgres {

// The draft's entries as one dump: numbered anew, and in an order in which they can be created.
[[nodiscard]] Entries ordered_entries(const Versions& versions, const Draft& draft);

}  // namespace agents::engines::postgres
