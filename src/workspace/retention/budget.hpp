#pragma once

#include <cstdint>

#include "workspace/retention/project_history.hpp"

namespace agents::workspace {

// The room that a project's checkpoints take in the store. What they share counts once.
struct Occupancy {
  std::uint64_t all = 0;
  std::uint64_t kept = 0;  // Without those that are expendable.
};

Result<Occupancy> occupancy_of(const ProjectHistory& history, store::Store& store,
                               const Context& context);

struct Thinning {
  CheckpointIds expired;
  std::uint64_t bytes_left = 0;
};

// Which checkpoints must go for the rest to fit, so that they lie further apart the older they are.
// If any must, it leaves some room to grow.
Result<Thinning> plan_thinning(const ProjectHistory& history, std::uint64_t max_size,
                               store::Store& store, const Context& context);

}  // namespace agents::workspace
