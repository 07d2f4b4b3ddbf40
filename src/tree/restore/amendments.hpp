#pragma once

#include <set>
#include <string>
#include <vector>

#include "tree/graft.hpp"

namespace agents::tree {

// Where a restore is to end otherwise than its target. Paths are relative to the root.
class Amendments {
 public:
  // The path stays as it is now; `present` is null if it is absent.
  void keep(const std::string& path, const Entry* present);
  void set(const std::string& path, Entry entry);
  void remove(const std::string& path) { keep(path, nullptr); }
  void warn(std::string line) { warnings_.push_back(std::move(line)); }

  // Amends `target`, and adds the warnings.
  Result<void> apply(Tree& target, std::vector<std::string>& warnings, const Tree& present,
                     ChunkStore& store) const;

 private:
  Grafts grafts_;
  std::set<std::string, std::less<>> kept_;
  std::vector<std::string> warnings_;
};

}  // namespace agents::tree
