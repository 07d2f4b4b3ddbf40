#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "agents/changes.hpp"
#include "agents/chunks.hpp"

namespace agents {

// One captured state of one resource.
struct Manifest {
  std::string format;  // Names the layout below `root`, with its version: "tree/1".
  Digest root;         // A Node.
  Digest state;        // Equal in two manifests only if their content is equal.
  Condition condition = Condition::kPresent;
  std::uint64_t size = 0;                // Of the content, in bytes.
  std::vector<std::string> not_covered;  // What the capture had to leave out, by name.
};

}  // namespace agents
