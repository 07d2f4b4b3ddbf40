#pragma once

#include "tree/merge/run.hpp"

namespace agents::tree {

// Merges a path without a look inside any folder. Ours is absent, or captured.
Result<Outcome> merge_file(const Sides& sides, bool by_line, const MergeRun& run);

// Gives `merged` the mode, owner and attributes that the three sides lead to. All exist. False, and
// those of ours, if ours has won a conflict over them.
bool merge_metadata(const Sides& sides, Entry& merged, const MergeRun& run);

}  // namespace agents::tree
