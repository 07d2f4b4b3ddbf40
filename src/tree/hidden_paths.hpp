#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "agents/result.hpp"
#include "base/os/file.hpp"
#include "tree/filter.hpp"

namespace agents::tree {

// A resource's `hide` list, whose patterns mean what they do in a .gitignore file at its root.
class HiddenPaths {
 public:
  explicit HiddenPaths(const std::vector<std::string>& patterns);

  // By the path alone, which starts at the root. All that is inside a hidden folder is hidden.
  [[nodiscard]] bool hides(std::string_view path, bool is_folder = false) const;
  // Fails with kPermissionDenied if it does.
  Result<void> check(std::string_view path) const;

  // The same for a file below `root` on this machine, which may also be another name of a hidden
  // one: a hard link, or where a hidden link in the root folder leads.
  [[nodiscard]] bool hides_file(const fs::path& root, std::string_view path) const;
  // The hidden files and folders that are there now, and where those that are links lead.
  [[nodiscard]] std::vector<fs::path> find_all(const fs::path& root) const;

 private:
  using Inodes = std::set<std::pair<dev_t, ino_t>>;

  const Inodes& hidden_inodes(const fs::path& root) const;
  const std::vector<fs::path>& link_targets(const fs::path& root) const;

  Filter filter_;
  bool is_empty_;
  // Each is looked up at first use.
  mutable std::optional<Inodes> inodes_;
  mutable std::optional<std::vector<fs::path>> targets_;
};

[[nodiscard]] Failure refuse_hidden(std::string_view path);

// The patterns of a folder, for a root that lies at `below` inside it.
[[nodiscard]] std::vector<std::string> seen_from_inside(const std::vector<std::string>& patterns,
                                                        const fs::path& below);
// The patterns of the folder at `below`, for a root around it.
[[nodiscard]] std::vector<std::string> seen_from_outside(const std::vector<std::string>& patterns,
                                                         const fs::path& below);
// The pattern for just that path.
[[nodiscard]] std::string exact_pattern(const fs::path& path);

}  // namespace agents::tree
