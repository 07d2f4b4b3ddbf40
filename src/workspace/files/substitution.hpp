#pragma once

#include <string>
#include <string_view>

#include "agents/result.hpp"

namespace agents::workspace {

// The text with its one `old_text` replaced, by the rules of ResourceHandle::edit(). No other byte
// changes. A failure says where the text comes closest, or on which lines it has it.
Result<std::string> substitute(std::string_view text, std::string_view old_text,
                               std::string_view new_text);

}  // namespace agents::workspace
