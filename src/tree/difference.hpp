#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "tree/entry.hpp"

namespace agents::tree {

// Where two trees differ: one path, and what differs below it.
struct Difference {
  std::string path;               // Relative; empty for the root.
  std::unique_ptr<Entry> before;  // Null where the path is absent.
  std::unique_ptr<Entry> after;
  std::vector<Difference> children;
  bool holds_left_out = false;  // Below `before` lies something that no capture holds.

  [[nodiscard]] const Entry& either() const { return after ? *after : *before; }
  // The databases of two engines are of two kinds.
  [[nodiscard]] bool same_kind() const {
    return before && after && before->kind == after->kind &&
           (before->kind != Entry::Kind::kDatabase ||
            before->text.substr(0, before->text.find('/')) ==
                after->text.substr(0, after->text.find('/')));
  }
  // Whether both sides exist, and agree in all but their content.
  [[nodiscard]] bool same_metadata() const {
    return before && after && before->permissions.mode == after->permissions.mode;
  }
};

// The difference and all below it, each folder before its contents.
[[nodiscard]] std::vector<const Difference*> flatten(const Difference& difference);

// Nothing if the trees are the same. Passes over what the job's scope leaves out or neither
// captured, and does not read folders that are equal.
[[nodiscard]] Result<std::optional<Difference>> find_difference(const Tree& before,
                                                                const Tree& after, const Job& job);

}  // namespace agents::tree
