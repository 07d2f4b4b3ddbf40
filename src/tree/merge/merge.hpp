#pragma once

#include <set>
#include <string>
#include <vector>

#include "tree/capture/capture.hpp"
#include "tree/choice.hpp"

namespace agents::tree {

// As in Checkpointable::merge(). It does not touch the root, and leaves the content of
// `merged_databases`, given by path, to the caller.
Result<Manifest> merge_trees(const Manifest& ours, Merge& merge, const Root& root, const Job& job,
                             const std::set<std::string>& merged_databases = {});

[[nodiscard]] Choice choice_of(const Merge& merge, const Root& root);

// `before`, with what `after` has at these relative paths and under their files' other names, and
// with the folders that lead there.
Result<Manifest> with_changes_at(std::vector<std::string> paths, const Manifest& before,
                                 const Manifest& after, const Job& job);

}  // namespace agents::tree
