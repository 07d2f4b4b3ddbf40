#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "tree/entry.hpp"
#include "tree/filter.hpp"

namespace agents::tree {

// Where two trees differ: one path, and what differs below it.
struct Difference {
  std::string path;               // Relative; empty for the root.
  std::unique_ptr<Entry> before;  // Null where the path is absent.
  std::unique_ptr<Entry> after;
  std::vector<Difference> children;
  bool holds_left_out = false;  // Below `before` lies something that no capture holds.
  bool relinked = false;        // The names with which it shares its file differ.

  [[nodiscard]] const Entry& either() const { return after ? *after : *before; }
  // The databases of two engines are of two kinds.
  [[nodiscard]] bool same_kind() const;
  // Whether both sides exist, and agree in all but their content.
  [[nodiscard]] bool same_metadata() const {
    return before && after && before->same_metadata(*after) && !relinked;
  }
  // Whether it is a folder that differs only in what it holds.
  [[nodiscard]] bool only_leads_on() const {
    return is_folder(before.get()) && is_folder(after.get()) && same_metadata();
  }
};

// The difference and all below it, each folder before its contents.
[[nodiscard]] std::vector<const Difference*> flatten(const Difference& difference);
[[nodiscard]] std::vector<const Difference*> flatten(const std::optional<Difference>& difference);

// Whether neither the file at this relative path nor a folder above it is left out.
[[nodiscard]] bool is_in_scope(const std::string& file, const Filter& filter);

// Nothing if the trees are the same. Passes over what the job's scope leaves out or neither
// captured, and does not read folders that are equal.
Result<std::optional<Difference>> find_difference(const Tree& before, const Tree& after,
                                                  const Job& job);

}  // namespace agents::tree
