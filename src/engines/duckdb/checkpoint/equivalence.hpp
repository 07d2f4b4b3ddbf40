#pragma once

#include <set>

#include "engines/duckdb/checkpoint/stored_state.hpp"

// The exact comparison. A database's content is its settings, what its catalog tells of each
// object, and each table's rows in their order. Rowids are no part of it: CHECKPOINT changes them.
namespace agents::engines::duckdb {

// As Checkpointable::equivalent, for two snapshots whose digests differ.
Result<bool> have_same_content(const Snapshot& one, const Snapshot& other, const fs::path& scratch,
                               const Job& job);
Result<bool> have_same_content(const StoredStates& states, const Context& context);

// Tables of the later state that are stored just as in the earlier one, and so have the same
// columns and rows. No value is read, and many tables are asked about at once.
Result<std::set<const Table*>> find_untouched_tables(const StoredStates& states,
                                                     const Context& context);

// For two tables with the same DDL: whether their columns and checks also agree in what that leaves
// out, such as a compression, a collation inside a list, or the type of a constant.
Result<bool> have_same_columns(const Instance& instance, const Table& before, const Table& after);

// Whether the two have columns of the same types, and the same values in the same order.
Result<bool> have_same_rows(const StoredStates& states, const Table& before, const Table& after);

}  // namespace agents::engines::duckdb
