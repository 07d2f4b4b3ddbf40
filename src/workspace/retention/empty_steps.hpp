#pragma once

#include <cstdint>
#include <vector>

#include "workspace/retention/project_history.hpp"

namespace agents::workspace {

// Old steps that changed nothing, and that no other step needs.
struct EmptySteps {
  std::vector<std::int64_t> operations;
  CheckpointIds checkpoints;  // Those that serve only them, and whose state another step has left.
};

// Finds them, and makes the steps after them follow the steps before them. That changes no step.
Result<EmptySteps> bypass_empty_steps(const UnitOfWork& unit, const ProjectHistory& history);

}  // namespace agents::workspace
