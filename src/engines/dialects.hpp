#pragma once

#include <optional>
#include <string_view>

#include "agents/types.hpp"
#include "sql/dialect.hpp"

namespace agents::engines {

// For SQL that is written without a connection. Nothing unless the type is or inherits an engine's.
[[nodiscard]] std::optional<sql::Dialect> find_dialect(std::string_view type,
                                                       const TypeRegistryMap& types);

}  // namespace agents::engines
