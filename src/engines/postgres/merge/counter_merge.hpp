#pragma once

#include <vector>

#include "engines/postgres/merge/draft.hpp"

namespace agents::engines::postgres {

// The counters of a result that has its entries and tables, sorted by name.
[[nodiscard]] std::vector<rows::Counter> merge_counters(const Versions& versions,
                                                        const Draft& draft, Merge& merge);

// Of a sequence's entry.
[[nodiscard]] std::int64_t increment_of(const Entry& sequence);

}  // namespace agents::engines::postgres
