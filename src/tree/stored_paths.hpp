#pragma once

#include <map>
#include <optional>
#include <string>

#include "tree/entry.hpp"

namespace agents::tree {

// Finds its way in a captured tree by absolute paths, as if the tree still stood at `root`.
class StoredPaths {
 public:
  // An entry, and the part of a path that leads to it.
  struct Found {
    Entry entry;
    fs::path path;
  };

  // The store must outlive it.
  StoredPaths(Entry top, fs::path root, ChunkStore& store)
      : top_(std::move(top)), root_(std::move(root)), store_(store) {}

  // With the tree's links followed. It need not exist, nor lie in the tree.
  Result<fs::path> resolve(const fs::path& path);
  // As far as a path within the root exists. It follows no link.
  Result<Found> nearest(const fs::path& path);
  // Valid until the next call of any method.
  Result<const Listing*> children(const Entry& folder);
  // Empty for the root.
  [[nodiscard]] std::string relative(const fs::path& path) const;

 private:
  Entry top_;
  fs::path root_;
  ChunkStore& store_;
  std::map<Digest, Listing> listings_;
};

}  // namespace agents::tree
