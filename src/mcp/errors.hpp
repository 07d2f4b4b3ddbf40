#pragma once

#include <string>

#include "agents/conflicts.hpp"
#include "agents/result.hpp"

namespace agents::mcp {

// An error as bounded text for a model. A next step names the tool that takes it, and is left out
// if there is none.
[[nodiscard]] std::string render_error(const Error& error);

// A revert's conflicts as bounded text. Empty if there are none.
[[nodiscard]] std::string render_conflicts(Conflicts conflicts, OnConflict choice);

}  // namespace agents::mcp
