#pragma once

#include <string_view>

#include "workspace/steps/history.hpp"

namespace agents::workspace {

// By its id, a unique prefix, or "last": the newest that is not outside and has changed something,
// in the selected resources if any are.
Result<RecordedStep> find_step(UnitOfWork& unit, std::string_view word,
                               const std::vector<std::string>& selectors, const Context& context);

// Fails if the step has not recorded what it left.
Result<void> check_ended(const RecordedStep& step);

}  // namespace agents::workspace
