#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agents/viewable.hpp"
#include "base/os/file.hpp"

namespace agents::handlers {

// Where a captured tree stood, and what must not be shown of it.
struct TreeSite {
  fs::path root;  // What absolute paths and links go by. For a container it is "/".
  bool is_on_this_machine = true;
  std::vector<GuardedPath> guarded;
  std::vector<std::string> hidden;
};

// Reads and lists a captured folder or file. Links are followed as they led then.
Result<std::unique_ptr<ResourceHandler>> view_tree(TreeSite site, const Manifest& state,
                                                   const Job& job);

}  // namespace agents::handlers
