#pragma once

#include <filesystem>
#include <string>

#include "agents/result.hpp"

namespace agents {

// A file of settings or a secret, at a path that a user gave. It may be a pipe or a device, so
// reading stops beyond 1 MiB, with kInvalidArgument.
Result<std::string> read_small_file(const std::filesystem::path& path);

}  // namespace agents
