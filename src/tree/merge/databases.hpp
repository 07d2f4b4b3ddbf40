#pragma once

#include <map>

#include "tree/merge/run.hpp"

// Database files in the merge of a tree.
namespace agents::tree {

[[nodiscard]] inline bool is_database(const Entry* entry) {
  return entry != nullptr && entry->kind == Entry::Kind::kDatabase;
}

// The entry with another content.
[[nodiscard]] Entry with_state(Entry database, const Manifest& state);

// The merge of the tables in the file that goes by `name`, as yet without patches.
[[nodiscard]] Merge merge_of_tables(const std::string& name, const Merge& whole,
                                    const Choice& choice);
// Moves what that has found into the tree's merge.
void gather(Merge& tables, const std::string& name, Merge& whole);

// Ours, with the content that its engine makes of the three.
Result<Entry> merge_tables(const Sides& sides, const MergeRun& run);

// Whether the selection names a table of a database on any side. Notes those in `merge.found`.
Result<bool> has_chosen_tables(const Sides& sides, const MergeRun& run);

// A database that was captured as plain bytes is one whole with its journals. Gives the outcome of
// each such file in the folder, by name.
Result<std::map<std::string, Outcome>> merge_plain_databases(const Difference& folder,
                                                             const Listing& ours,
                                                             const MergeRun& run);

}  // namespace agents::tree
