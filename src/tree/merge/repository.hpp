#pragma once

#include "tree/merge/run.hpp"

// The folder of a git repository that has changed on both sides. Its other files merge as wholes.
namespace agents::tree {

// Whether ours differs from the base by more than a refreshed index, or an interrupted merge.
Result<bool> has_later_work(const Sides& repository, const MergeRun& run);

// Whether an entry at the top of the folder is not to be merged as a file.
[[nodiscard]] bool is_shared_with_later_work(const Difference& change);

// Whether an entry at the top of the folder only tells what git has done. There, later lines stay.
[[nodiscard]] bool is_record_of_git(std::string_view name);

// Brings what is shared into `merged`: each ref as a whole, loose or packed, and every object that
// theirs has. No object goes.
Result<Entry> merge_refs_and_objects(const Sides& repository, Entry merged, const MergeRun& run);

}  // namespace agents::tree
