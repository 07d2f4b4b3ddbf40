#pragma once

#include <string>
#include <vector>

#include "base/os/file.hpp"

namespace agents::tree {

// Names the symbolic links and .git files through which a program that works in `root` would
// change something outside it.
[[nodiscard]] std::vector<std::string> escaping_links_in(const fs::path& root);

// Names the symbolic links in `root` that would still lead there from a copy of it.
[[nodiscard]] std::vector<std::string> links_into(const fs::path& root);

}  // namespace agents::tree
