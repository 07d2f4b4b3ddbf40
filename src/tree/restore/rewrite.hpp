#pragma once

#include <map>
#include <memory>
#include <string>

#include "tree/capture/capture.hpp"
#include "tree/capture/omissions.hpp"
#include "tree/compare/difference.hpp"
#include "tree/restore/linking.hpp"

namespace agents::tree {

// Restores of the databases that are to change or go, holding their locks. By relative path.
using LockedDatabases = std::map<std::string, std::unique_ptr<Restore>>;

// What all paths of one rewrite share.
struct RewriteRun {
  const Root& root;
  const Linking& linking;
  LockedDatabases& databases;  // Each lock is released as soon as it has served.
  Omissions& notes;            // Gets the paths that other programs are writing.
  const Job& job;
  std::int64_t scanned_ns = 0;  // When the capture began.
};

// Turns the `before` side of `plan`, as just captured, into its `after` side, durably. No link is
// followed. It stops with kConflict rather than destroy what was written since the capture.
Result<void> rewrite_tree(const Difference& plan, const RewriteRun& run);

}  // namespace agents::tree
