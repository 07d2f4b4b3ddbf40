#pragma once

#include "engines/sqlite/checkpoint/snapshot.hpp"

namespace agents::engines::sqlite {

// Schema, settings, counters and rows of two snapshots whose digests differ. An absent database
// counts as an empty one. It finds nothing only if they have the same content.
Result<ResourceChanges> compare_snapshots(const Snapshot& before, const Snapshot& after,
                                          const DiffLimits& limits, const Job& job);

}  // namespace agents::engines::sqlite
