#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agents/workspace.hpp"
#include "base/os/file.hpp"

namespace agents::cli {

// The file that --html names. A page replaces only an earlier page or an empty file, so a slip of
// the hand loses nothing.
class PageFile {
 public:
  // Follows links. Also refuses a resource's own place, even an empty one, anything within a
  // read-only resource, and the state folder.
  static Result<PageFile> choose(std::string_view typed, const Workspace& workspace);

  // Whole or not at all, and readable only by its owner.
  Result<void> write(std::string_view page) const;

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  explicit PageFile(fs::path path) : path_(std::move(path)) {}

  Result<void> check_place(const Workspace& workspace);
  Result<void> publish(std::string_view page) const;
  std::string failure_title() const;

  fs::path path_;
  std::vector<std::string> warnings_;
};

}  // namespace agents::cli
