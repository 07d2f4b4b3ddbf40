#pragma once

#include <string>
#include <string_view>

namespace agents::types {

// The name under which a type is registered: in lower case, and "postgres" for "postgresql".
[[nodiscard]] std::string canonical_name(std::string_view word);

}  // namespace agents::types
