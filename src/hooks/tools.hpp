#pragma once

#include <optional>
#include <string_view>

#include "hooks/event.hpp"
#include "hooks/fields.hpp"

namespace agents::hooks {

// The call without its id. Its text holds nothing that is written to a file. Nothing if the tool
// is known to change nothing, or makes its own steps.
[[nodiscard]] std::optional<ToolCall> call_of(Client client, std::string_view tool,
                                              const Json& input);

}  // namespace agents::hooks
