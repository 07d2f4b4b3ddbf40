#pragma once

#include <map>

#include "engines/postgres/merge/draft.hpp"

namespace agents::engines::postgres {

// Gives the draft its large objects. Each merges as a whole, as a file does.
Result<void> merge_large_objects(const Versions& versions, Merge& merge, Draft& draft,
                                 const Job& job);

// For each large object, by its oid: what stands for its bytes and properties.
Result<std::map<std::string, rows::RowSum>> sums_of_large_objects(const rows::Snapshot& snapshot,
                                                                  const Job& job);

// Whether the snapshot has them, and they are not excluded.
[[nodiscard]] bool covers_large_objects(const rows::Snapshot& snapshot);

}  // namespace agents::engines::postgres
