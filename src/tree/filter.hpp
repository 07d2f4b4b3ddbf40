#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agents/checkpointable.hpp"

namespace agents::tree {

// Which paths a scope leaves out. Patterns mean what they do in a .gitignore file at the root.
class Filter {
 public:
  explicit Filter(const Scope& scope);

  // Judges the path alone: whoever walks the tree does not enter a folder that is left out.
  [[nodiscard]] bool leaves_out(std::string_view path, bool is_folder) const;
  // Whether it leaves out the path, or a folder above it.
  [[nodiscard]] bool leaves_out_at_or_above(std::string_view path, bool is_folder) const;

 private:
  struct Pattern {
    std::vector<std::string> segments;  // Globs, or "**".
    bool negated = false;
    bool folders_only = false;

    [[nodiscard]] bool matches(std::string_view path) const;
  };

  static Pattern parse(std::string_view text);

  std::vector<std::vector<Pattern>> lists_;  // Each from its last pattern, which wins.
  std::vector<std::string> left_out_;
};

}  // namespace agents::tree
