#pragma once

#include <optional>
#include <string>
#include <vector>

#include "handlers/container/restore/editor.hpp"
#include "handlers/container/writers.hpp"
#include "tree/compare/difference.hpp"

namespace agents::handlers::container {

// A file that keeps its inode, and so whatever a capture cannot see of it.
struct Overwrite {
  const tree::Difference* change = nullptr;
  std::string staged;  // Its new content.
  Item replacement;    // If it cannot be overwritten after all.
};

// A plan as work, in the order in which it is done. No file is replaced or removed before all new
// content is in the container, and each name is removed by itself, so a new file is never lost.
struct Steps {
  std::vector<Item> preparations;  // Folders, and the new content under passing names.
  std::vector<Item> replacements;
  std::vector<Overwrite> overwrites;
  std::vector<Removal> removals;
  std::vector<Item> late_writes;  // Where a folder and something else change places.
  std::vector<Removal> staged;
  std::vector<Item> closings;  // Folders that had to be opened to their owner.

  // Fails if something that is not captured is in the way. It points into the plan. Without
  // `stages`, as where nothing can be removed, content is written straight to its place.
  static Result<Steps> of(const tree::Difference& plan, const tree::Tree& present,
                          const tree::Tree& goal, const Site& site, bool stages,
                          const Growth& growth, const Job& job);
};

// The entry must outlive the item.
[[nodiscard]] Item item_for(const std::string& path, const tree::Entry& entry);
// The same as another name of the file at `first`.
[[nodiscard]] Item as_link(Item item, const std::string& first);

[[nodiscard]] std::string path_of(const tree::Difference& change);

}  // namespace agents::handlers::container
