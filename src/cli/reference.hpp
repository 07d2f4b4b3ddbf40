#pragma once

#include <string>
#include <vector>

#include "cli/command.hpp"

namespace agents::cli {

// The generated part of docs/reference/commands.md.
[[nodiscard]] std::string markdown_reference(const std::vector<Command>& commands);

}  // namespace agents::cli
