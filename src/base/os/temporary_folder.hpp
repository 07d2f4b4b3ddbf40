#pragma once

#include "base/os/file.hpp"

namespace agents {

// A private folder that is removed with the object. One that a killed process left behind is
// removed when another is made beside it.
class TemporaryFolder {
 public:
  // An empty `parent` is the system's folder for temporary files.
  static Result<TemporaryFolder> create(const fs::path& parent);
  TemporaryFolder(TemporaryFolder&& other) noexcept = default;
  TemporaryFolder& operator=(TemporaryFolder&&) = delete;
  ~TemporaryFolder();

  // With links resolved.
  [[nodiscard]] const fs::path& path() const { return path_; }

 private:
  TemporaryFolder(fs::path path, File claim) : path_(std::move(path)), claim_(std::move(claim)) {}

  fs::path path_;
  File claim_;  // Locked while the folder is in use.
};

}  // namespace agents
