#pragma once

#include <functional>
#include <string>
#include <vector>

#include "workspace/steps/history.hpp"

namespace agents::workspace {

// As much of the present as could be captured.
struct Present {
  std::vector<BoundResource> set;  // Those that were tried.
  catalog::Checkpoint checkpoint;  // Durable, and not recorded.
  std::vector<Error> failures;     // Of the resources that it lacks.
};

// Locks and captures the resources. It goes on without one whose failure `is_tolerable`.
Result<Present> capture_present(UnitOfWork& unit, Records records,
                                const std::function<bool(const Error&)>& is_tolerable,
                                const Context& context);

// Records what the tool calls under way have changed so far, if their first step is `wanted`, so
// that it can be shown and reverted. Where that cannot be done they stay as they are.
void catch_up(const Environment& environment,
              const std::function<bool(const UnitOfWork&, const RecordedStep&)>& wanted,
              const Context& context);
// The same for the steps that words name. "last" stands for those of the selected resources.
void catch_up(const Environment& environment, const std::vector<std::string>& words,
              const std::vector<std::string>& selectors, const Context& context);

}  // namespace agents::workspace
