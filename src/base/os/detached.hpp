#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/os/file.hpp"

namespace agents {

// Starts this program again, unless the last one that was started with this lock file still runs.
// It outlives this process, is nobody's child, and has no terminal and none of its open files.
// `environment` goes on top of this process's.
Result<void> start_detached(std::vector<std::string> arguments,
                            const std::map<std::string, std::string>& environment,
                            const fs::path& lock);

}  // namespace agents
