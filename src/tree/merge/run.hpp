#pragma once

#include <optional>
#include <set>
#include <string>

#include "agents/merge.hpp"
#include "tree/capture/capture.hpp"
#include "tree/choice.hpp"
#include "tree/compare/difference.hpp"

// What the parts of a tree's merge share.
namespace agents::tree {

// What a path is to hold; nothing if it is to be absent.
using Outcome = std::optional<Entry>;

[[nodiscard]] inline Outcome copy_of(const Entry* entry) {
  return entry == nullptr ? std::nullopt : Outcome(*entry);
}

// One path in the three states. Null where it is absent, which it is not in all.
struct Sides {
  std::string path;
  const Entry* base = nullptr;
  const Entry* ours = nullptr;
  const Entry* theirs = nullptr;

  [[nodiscard]] static Sides of(const Difference& change, const Entry* ours) {
    return {change.path, change.before.get(), ours, change.after.get()};
  }
  [[nodiscard]] const Entry& any() const;
  // The path, but a root that is no folder goes by its name.
  [[nodiscard]] std::string name() const;
  // What has become of it in ours, in a few words.
  [[nodiscard]] std::string what_happened() const;
  [[nodiscard]] Conflict conflict(std::string reason) const;
};

// The merge of one patch.
struct MergeRun {
  Merge& merge;
  const Choice& choice;
  const Root& root;
  const std::set<std::string>& merged_databases;  // Their content is merged under their locks.
  const Job& job;
  bool has_base = true;

  [[nodiscard]] bool takes(const Sides& sides) const;
  // Whether it takes the path, or anything that differs below it.
  [[nodiscard]] bool takes_any(const Difference& change) const;
  // Records a conflict over the whole entry, and gives the side that wins.
  [[nodiscard]] Outcome settle(const Sides& sides, std::string reason) const;

  // Both are absent, or hold the same: databases by their engines, and a git index by what is
  // staged in it.
  Result<bool> same_data(const std::string& path, const Entry* one, const Entry* other) const;
  // The mode as well. Not owners, attributes and holes: the base of a sandbox is the clone as it
  // was made, which may have been unable to hold those of the original.
  Result<bool> same_substance(const std::string& path, const Entry* one, const Entry* other) const;
};

// Whether it is named like what a restore writes before it gives it its place.
[[nodiscard]] bool is_staged_name(std::string_view name);

}  // namespace agents::tree
