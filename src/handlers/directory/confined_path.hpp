#pragma once

#include <string_view>
#include <vector>

#include "agents/handler.hpp"
#include "base/os/file.hpp"

namespace agents::handlers {

enum class Use {
  kRead,
  kWrite,
  kRemove,  // A link at the end of the path is the thing meant, not its target.
};

// Fails if that use of an absolute path without links would reach what is guarded.
Result<void> check_guards(const fs::path& path, std::string_view typed, Use use,
                          const std::vector<GuardedPath>& guarded);

// A path that is known to stay inside a root and to keep clear of what is guarded there.
class ConfinedPath {
 public:
  // `root` has its links resolved. Links in `typed` are followed as long as they stay inside.
  static Result<ConfinedPath> resolve(const fs::path& root, std::string_view typed, Use use,
                                      const std::vector<GuardedPath>& guarded);

  [[nodiscard]] const fs::path& root() const { return root_; }
  [[nodiscard]] const fs::path& absolute() const { return absolute_; }
  // Empty for the root itself.
  [[nodiscard]] std::string relative() const;
  [[nodiscard]] std::string name() const { return absolute_.filename(); }

  // Walks down from the root without following links, so one swapped in since cannot lead out.
  Result<File> open_parent(bool create_missing = false) const;

 private:
  ConfinedPath(fs::path root, fs::path absolute)
      : root_(std::move(root)), absolute_(std::move(absolute)) {}

  fs::path root_;
  fs::path absolute_;
};

}  // namespace agents::handlers
