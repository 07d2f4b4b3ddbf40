#pragma once

#include "agents/changes.hpp"
#include "tree/difference.hpp"

namespace agents::tree {

[[nodiscard]] bool is_git_folder(const Difference& difference);
// Whether it is a git index that differs only in what it caches, as after `git status`.
[[nodiscard]] Result<bool> is_refreshed_index(const Difference& file, const Job& job);
// Whether nothing else differs in a .git folder.
[[nodiscard]] Result<bool> is_only_refreshed(const Difference& folder, const Job& job);

// How many files differ below a `.git` folder, and which refs have moved.
[[nodiscard]] Result<RepositoryChange> summarize_git_folder(const Difference& folder,
                                                            const Job& job);

}  // namespace agents::tree
