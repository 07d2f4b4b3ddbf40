#pragma once

#include <string>

#include "base/os/file.hpp"

// A repository may hold links to anywhere, and pipes.
namespace agents::project {

// A small, regular file. Refuses one that lies outside the root, whose own links are resolved.
Result<std::string> read_inside(const fs::path& root, const fs::path& relative);

// Whether there is such a file or folder.
[[nodiscard]] bool is_there(const fs::path& path);

}  // namespace agents::project
