#pragma once

#include <map>
#include <string>

#include "agents/handler.hpp"

namespace agents::handlers {

// By the name of the type that each serves.
[[nodiscard]] std::map<std::string, HandlerFactory, std::less<>> built_in_handlers();

// The name under which a type is registered: in lower case, and no alias.
[[nodiscard]] std::string canonical_name(std::string_view word);

}  // namespace agents::handlers
