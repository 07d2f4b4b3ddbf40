#pragma once

#include <map>
#include <string>
#include <vector>

#include "tree/restore/amendments.hpp"

// The refs of a captured git repository. Git itself is never run: it would start the programs that
// the repository's own settings name.
namespace agents::tree {

// By full name: an object's name, or "ref: " and another ref's.
using Refs = std::map<std::string, std::string>;

// Where a repository keeps its refs. A loose ref overrides a packed one.
struct RefStore {
  std::optional<Entry> loose;   // The folder "refs".
  std::optional<Entry> packed;  // The file "packed-refs".
  Refs refs;
  std::vector<std::string> locks;
};

Result<RefStore> read_refs(const Entry* loose, const Entry* packed, const Job& job);
// Those of a git folder, which may be null.
Result<RefStore> read_refs(const Entry* git_folder, const Job& job);

// The content of the file at `path` below `folder`; empty if there is none.
Result<std::string> text_at(const Entry* folder, std::string_view path, const Job& job);
// The value of HEAD; empty if it has none.
Result<std::string> read_head(const Entry* git_folder, const Job& job);

[[nodiscard]] bool is_object_name(std::string_view value);
// The ref that a symbolic one stands for; empty for any other value.
[[nodiscard]] std::string target_of_ref(std::string_view value);

// Refs are paths, so there cannot be both "a" and "a/b".
[[nodiscard]] std::vector<std::string> in_the_way_of(const std::string& name, const Refs& refs);

// A git folder in the goal of a restore.
struct GitFolder {
  const std::string& path;
  const Entry& entry;
  Amendments& amendments;
  const Job& job;

  // `name` is a path below the folder.
  Result<void> write(std::string_view name, std::string_view text) const;
  void remove(std::string_view name) const { amendments.remove(child_path(path, name)); }
  // Gives it the files of `base`, changed so that they hold `refs`.
  Result<void> write_refs(const RefStore& base, const Refs& refs) const;
};

}  // namespace agents::tree
