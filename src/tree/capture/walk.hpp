#pragma once

#include <functional>
#include <string>

#include "base/os/file.hpp"

namespace agents::tree {

// One name in a folder on disk.
struct Visited {
  const File& folder;
  const std::string& name;
  const std::string& path;
  const Stat& status;
};

// Says whether to enter it, if it is a folder. Called from several threads.
using Visitor = std::function<Result<bool>(const Visited&)>;

// Shows `visit` what is below `folder`, whose own path is `path`. It follows no link, and passes
// over what it cannot examine or list.
Result<void> walk(File folder, const std::string& path, const Visitor& visit);

Result<std::string> read_link(const File& folder, const std::string& name);

}  // namespace agents::tree
