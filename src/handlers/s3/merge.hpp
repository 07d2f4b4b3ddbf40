#pragma once

#include "handlers/s3/snapshot.hpp"

namespace agents::s3 {

// As in Checkpointable::merge(). An object's content, its metadata and its tags each merge as a
// whole, but text merges by line.
Result<Snapshot> merge_snapshots(Snapshot ours, Merge& merge, const Job& job);

// What a capture before that merge may take on trust: the objects of `latest`, but for those that
// the merge may replace.
Result<Objects> objects_to_trust(const Objects& latest, const Merge& merge, const Job& job);

// `objects`, with those of `others` in their place wherever `takes` says so of the key.
[[nodiscard]] Objects with_objects_of(const Objects& others, const Objects& objects,
                                      const std::function<bool(const std::string&)>& takes);

}  // namespace agents::s3
