#pragma once

#include "workspace/repair/survey.hpp"

namespace agents::workspace {

// The damaged states with their files and tables: those of checkpoints, newest first, and then
// those after steps, where they add something.
Result<std::vector<VerifyResult::Damage>> name_damage(Survey& survey, const Context& context);

}  // namespace agents::workspace
