#pragma once

#include "tree/merge/run.hpp"

// Looking through a whole state, and not only through what has changed.
namespace agents::tree {

// Adds to `merge.found` the paths and tables of the selection that name something in the tree.
Result<void> note_what_is_named(const Tree& tree, const MergeRun& run);

// Reports each chosen database that theirs could not capture, and that may have changed.
Result<void> note_databases_in_use(const Tree& base, const Tree& theirs, const MergeRun& run);

// The paths of the databases in the tree whose tables may take part.
Result<std::vector<std::string>> chosen_databases(const Tree& tree, const MergeRun& run);

}  // namespace agents::tree
