#pragma once

#include "agents/changes.hpp"
#include "tree/compare/difference.hpp"

namespace agents::tree {

// Whether it is a folder that holds what git itself looks for, whatever its name.
Result<bool> is_repository(const Entry* entry, ChunkStore& store);

[[nodiscard]] bool is_git_lock(std::string_view name);
// Of a name among the objects: it describes the packs of its time, or was about to become one.
[[nodiscard]] bool is_cache_of_objects(std::string_view name);

// The path in the text of a .git file; empty if it has none.
[[nodiscard]] fs::path git_folder_named_in(std::string_view text);
// Whether it is such a file, in `folder`, and names a place outside `root`.
[[nodiscard]] bool points_outside(const Entry& file, const fs::path& folder, const fs::path& root,
                                  const Job& job);
[[nodiscard]] bool points_outside(std::string_view text, const fs::path& folder,
                                  const fs::path& root);

[[nodiscard]] bool is_git_folder(const Difference& difference);
// Whether it is a git index that differs only in what it caches, as after `git status`.
Result<bool> is_refreshed_index(const Difference& file, const Job& job);
// Whether nothing else differs in a .git folder.
Result<bool> is_only_refreshed(const Difference& folder, const Job& job);

// How many files differ below a `.git` folder, and which refs have moved.
Result<RepositoryChange> summarize_git_folder(const Difference& folder, const Job& job);

}  // namespace agents::tree
