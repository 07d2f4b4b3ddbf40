#pragma once

#include "agents/cloneable.hpp"
#include "handlers/s3/snapshot.hpp"
#include "tree/merge.hpp"

namespace agents::s3 {

// Objects are reported as files, with their lines. The notes say how metadata and tags differ.
Result<ResourceChanges> compare_snapshots(const Snapshot& before, const Snapshot& after,
                                          const DiffLimits& limits, const Job& job);

// Lays what `clone` has changed since `base` over `original`. A key conflicts if both have changed
// it in different ways.
Result<tree::MergedState> merge_snapshots(const Snapshot& base, const Snapshot& original,
                                          const Snapshot& clone, const Job& job);

}  // namespace agents::s3
