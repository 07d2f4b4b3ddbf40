#pragma once

#include "engines/duckdb/checkpoint/snapshot.hpp"

namespace agents::engines::duckdb {

// Whether the file stays, and only the blocks that differ are written. Otherwise it is made
// or removed.
[[nodiscard]] inline bool is_in_place(const Snapshot& present, const Snapshot& target) {
  return present.condition != Condition::kAbsent && target.condition != Condition::kAbsent;
}

// Turns the files of `database`, which hold `present`, into `target`, durably.
//
// The file and its logs cannot change in one step. So the file's signature is the first thing to
// go and the last to return: wherever a crash falls, DuckDB opens no mixture of the two states.
Result<void> overwrite(LockedFile& database, const Snapshot& present, const Snapshot& target,
                       const Job& job);

// Writes the files of a present database at a new path, for looking at. Nothing is synced.
Result<void> write_copy(const Snapshot& snapshot, const fs::path& path, const Job& job);

}  // namespace agents::engines::duckdb
