#pragma once

#include <fnmatch.h>

#include <string>

namespace agents {

// Whether a pattern spells the name, as it stands or as a shell's glob.
[[nodiscard]] inline bool glob_matches(const std::string& pattern, const std::string& name) {
  return pattern == name || ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

}  // namespace agents
