#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "base/os/file.hpp"

namespace agents {

// An open folder in a walk. However deep the walk goes, it needs few descriptors and little stack:
// far down, a folder is closed while one of its subfolders is visited.
class Folder {
 public:
  explicit Folder(File file) : file_(std::move(file)) {}

  [[nodiscard]] const File& file() const { return file_; }
  // How many folders were entered on the way here.
  [[nodiscard]] std::size_t depth() const { return depth_; }

  // As parallel_for(). Only through this may several threads use the folder.
  Result<void> for_each(std::size_t count,
                        const std::function<Result<void>(std::size_t)>& work) const;

  // Opens a subfolder, never through a link, and returns it after the visit. `visit` must not use
  // this folder.
  Result<File> enter(const std::string& name, const std::function<Result<void>(Folder&)>& visit);

 private:
  bool is_deep() const;

  File file_;
  std::size_t depth_ = 0;
};

}  // namespace agents
