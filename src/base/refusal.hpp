#pragma once

#include <string_view>

#include "agents/conflicts.hpp"
#include "agents/result.hpp"

namespace agents {

// The error of a merge that conflicts have stopped. `kind` is that of its step, such as "commit".
[[nodiscard]] Failure refusal_for(Conflicts conflicts, std::string_view kind);

}  // namespace agents
