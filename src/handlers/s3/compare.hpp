#pragma once

#include "handlers/s3/snapshot.hpp"

namespace agents::s3 {

// Objects are reported as files, with their lines. The notes say how metadata and tags differ.
Result<ResourceChanges> compare_snapshots(const Snapshot& before, const Snapshot& after,
                                          const DiffLimits& limits, const Job& job);

}  // namespace agents::s3
