#pragma once

#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>

#include "tree/entry.hpp"

namespace agents::tree {

// The groups with only the names that `keeps`, in their proper order.
[[nodiscard]] HardLinks restricted(HardLinks links,
                                   const std::function<bool(const std::string&)>& keeps);
// The groups of both, which share no name.
[[nodiscard]] HardLinks combined(HardLinks links, const HardLinks& more);

// Finds the names that a path shares its file with. The groups must outlive it.
class LinkIndex {
 public:
  explicit LinkIndex(const HardLinks& links);
  explicit LinkIndex(const std::optional<HardLinks>& links);

  // The path among them. Empty if it has no other.
  [[nodiscard]] std::span<const std::string> names_of(std::string_view path) const;

 private:
  std::map<std::string_view, std::span<const std::string>> groups_;
};

// The names that must get another file, or be joined by others, to turn `before` into `after`.
[[nodiscard]] std::set<std::string> relinked_names(const HardLinks& before, const HardLinks& after);

// Gives the file at `source` of `from` the name `name` in `to`, in place of what has it.
Result<void> link_over(const File& from, const std::string& source, const File& to,
                       const std::string& name);

}  // namespace agents::tree
