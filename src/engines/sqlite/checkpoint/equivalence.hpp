#pragma once

#include <vector>

#include "engines/sqlite/checkpoint/stored_state.hpp"

// The exact comparison. A database's content is its settings, its schema, the order of its
// triggers, and every stored record with its rowid. Which page holds a record is no part of it.
namespace agents::engines::sqlite {

// As Checkpointable::equivalent, for two snapshots whose digests differ.
Result<bool> have_same_content(const Snapshot& one, const Snapshot& other, const Job& job);

// The tables and indexes that differ, although `shown` has nothing about them.
Result<std::vector<ObjectChange>> differences_beyond(const DatabaseChanges& shown,
                                                     const StoredStates& states, const Job& job);

}  // namespace agents::engines::sqlite
