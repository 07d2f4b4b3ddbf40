#pragma once

#include <cstdint>
#include <string>

#include "engines/duckdb/merge/workbench.hpp"

// DuckDB finds the rows in which two versions of a table differ, so that no others have to be read.
// The versions must be alike.
namespace agents::engines::duckdb {

// Whether they have the same key, and store the same columns.
[[nodiscard]] bool are_alike(const Table& one, const Table& other);

// Notes the rowids under which they differ, and says how many there are. Rows that DuckDB has only
// numbered anew are among them.
Result<std::int64_t> note_differing_rows(const Workbench& bench, const std::string& table, Role one,
                                         Role other);

// Puts a digest of the key of each row noted last into the scratch table `keys`. In a table without
// a key, the whole row is one.
Result<void> note_their_keys(const Workbench& bench, const std::string& table, Role one, Role other,
                             const std::string& keys);

// A condition on stored_rows(): it holds for those under the noted keys, and a few others.
[[nodiscard]] std::string is_under(const std::string& keys, const Table& table);

// For two versions of one definition. The order of the rows counts only if that is asked for.
Result<bool> hold_same_rows(const Workbench& bench, const std::string& table, Role one, Role other,
                            bool in_order);

}  // namespace agents::engines::duckdb
