#pragma once

#include <functional>

#include "agents/handler.hpp"
#include "tree/entry.hpp"

namespace agents::tree {

// A tree on disk.
struct Root {
  fs::path path;  // With links resolved. A file, a folder, or nothing yet.
  HandlerConfig config;
  fs::path alias;  // Where a container sees it, if a selection needs that.
};

// What makes a capture the first step of a restore.
struct Restoring {
  const Tree& target;  // Whatever differs from it is about to be replaced, and is read afresh.
  // Called, from several threads, for a database that differs. `goal` is null unless the target has
  // one of the same engine there. It returns what was `found`, or a new capture under the lock.
  std::function<Result<Manifest>(const std::string& path, const Entry* goal, const Manifest& found)>
      lock_database;
  // In a merge: whether it may touch the path. Any other is captured as for a checkpoint.
  std::function<bool(const std::string& path, bool is_database)> may_replace;

  [[nodiscard]] bool concerns(const std::string& path, bool is_database) const {
    return !may_replace || may_replace(path, is_database);
  }
};

// Captures what is at the root, on all cores, never following a link. A file whose stamp is as in
// `previous` is not read, if that stamp is sound.
Result<Manifest> capture_tree(const Root& root, const Tree& previous, const Job& job,
                              const Restoring* restoring = nullptr);

}  // namespace agents::tree
