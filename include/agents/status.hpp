#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "agents/diagnosis.hpp"
#include "agents/resource.hpp"

namespace agents {

struct ResourceStatus {
  Resource resource;
  std::string changed;  // Since its last step or checkpoint, in a line. Empty if nothing has.
  std::string problem;  // Why it cannot be checkpointed now. Empty if it can.
};

struct Status {
  std::vector<ResourceStatus> resources;  // Sorted by name.
  std::uint64_t store_bytes = 0;
  std::vector<Finding> attention;
};

}  // namespace agents
