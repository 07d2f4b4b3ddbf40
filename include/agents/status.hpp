#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agents/diagnosis.hpp"
#include "agents/project_record.hpp"
#include "agents/resource.hpp"

namespace agents {

struct ResourceStatus {
  Resource resource;
  std::string changed;  // Since its last step or checkpoint, in a line. Empty if nothing has.
  std::string problem;  // Why it cannot be checkpointed now. Empty if it can.
  bool skipped =
      false;  // The problem is no fault: it is read-only, or its type has no checkpoints.
  // The time of that step or checkpoint, if there is one.
  std::optional<std::chrono::system_clock::time_point> recorded;
};

struct ProjectStatus {
  ProjectRecord project;
  std::optional<std::uint64_t> stored_bytes;  // What its checkpoints occupy, if that can be told,
  std::uint64_t kept_bytes = 0;               // and of that, what thinning would leave in any case.
};

struct Status {
  std::vector<ResourceStatus> resources;  // Sorted by name.
  std::uint64_t store_bytes = 0;
  std::vector<Finding> attention;
  std::vector<ProjectStatus> projects;  // Those of the resources, sorted by name.
  bool read_only = false;               // This process cannot write to the state folder.
};

}  // namespace agents
