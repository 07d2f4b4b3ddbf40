#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agents/result.hpp"

namespace agents {

// The words of a command line, with a shell's quotes and backslashes but none of its expansions:
// `$`, `*`, `~`, `;` and `|` are plain characters. Fails if there is no word or a quote is open.
Result<std::vector<std::string>> split_command(std::string_view command);

}  // namespace agents
