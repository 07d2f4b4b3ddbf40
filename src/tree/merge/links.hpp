#pragma once

#include "base/three.hpp"
#include "tree/hard_links.hpp"
#include "tree/merge/run.hpp"

namespace agents::tree {

// The hard links of three trees, which must outlive it.
class LinkMerge {
 public:
  explicit LinkMerge(const Three<const Tree*>& trees);

  // Whether the file has a name in ours that neither of the others gives it.
  [[nodiscard]] bool has_gained_a_name(const std::string& path) const;
  // Those of ours, but as in theirs where the patch changes them. Names share a file only if
  // `merged` has the same under them.
  Result<std::optional<HardLinks>> links_of(const Tree& merged, const MergeRun& run) const;

 private:
  Three<const Tree*> trees_;
  LinkIndex base_;
  LinkIndex ours_;
  LinkIndex theirs_;
};

}  // namespace agents::tree
