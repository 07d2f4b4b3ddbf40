#pragma once

#include <string>

#include "agents/result.hpp"

namespace agents::mcp {

// An error as bounded text for a model. A next step names the tool that takes it, and is left out
// if there is none.
[[nodiscard]] std::string render_error(const Error& error);

}  // namespace agents::mcp
