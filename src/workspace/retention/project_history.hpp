#pragma once

#include <chrono>
#include <string_view>
#include <vector>

#include "workspace/retention/retention.hpp"

namespace agents::workspace {

// Thinning leaves all that is younger.
inline constexpr std::chrono::hours kRecent{24};

[[nodiscard]] bool belongs_to(const ProjectRecord& project, std::string_view resource_name);

// A project's part of the catalog.
struct ProjectHistory {
  static Result<ProjectHistory> read(const UnitOfWork& unit, const ProjectRecord& project);

  // Newest first. They have only the project's members, and the steps only theirs.
  std::vector<catalog::Checkpoint> checkpoints;
  std::vector<catalog::Step> steps;
  CheckpointIds shared;      // Those that also hold other resources.
  CheckpointIds expendable;  // Those that thinning may remove.
};

}  // namespace agents::workspace
