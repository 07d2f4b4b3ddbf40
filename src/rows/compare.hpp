#pragma once

#include <string_view>

#include "rows/snapshot.hpp"

namespace agents::rows {

// As Checkpointable::compare, for two snapshots of that format.
Result<ResourceChanges> compare_snapshots(const Manifest& before, const Manifest& after,
                                          std::string_view format, const DiffLimits& limits,
                                          const Job& job);

// The same for two that are loaded.
Result<ResourceChanges> compare_snapshots(const Snapshot& old_state, const Snapshot& new_state,
                                          const DiffLimits& limits, const Job& job);

}  // namespace agents::rows
