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

// Fails if the step's tool call has not ended. It may be the command that asks for the last step,
// and hold nothing but what others have written meanwhile.
Result<void> check_not_running(const UnitOfWork& unit, const RecordedStep& last);

}  // namespace agents::workspace
