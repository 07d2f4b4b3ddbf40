#pragma once

#include <map>
#include <string>

#include "tree/compare/difference.hpp"

namespace agents::tree {

// How a restore reaches the hard links of its goal. Of a file's names one, the source, is restored
// as any file is, and then the others are linked to it.
class Linking {
 public:
  Linking() = default;
  Linking(const Tree& present, const Tree& goal, const Difference& plan, const Scope& scope);

  [[nodiscard]] bool is_needed() const { return !sources_.empty(); }
  // Null unless the plan has to link `path` to another name.
  [[nodiscard]] const std::string* source_of(const std::string& path) const;
  // Whether a change of the file at `path`, which has that many names, reaches only names that are
  // to have it.
  [[nodiscard]] bool may_change_in_place(const std::string& path, nlink_t names) const;

 private:
  std::map<std::string, std::string> sources_;
  std::map<std::string, nlink_t> names_that_stay_;
};

}  // namespace agents::tree
