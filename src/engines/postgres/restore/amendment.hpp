#pragma once

#include <optional>
#include <string>

#include "engines/postgres/schema/archive.hpp"

namespace agents::engines::postgres {

// Statements that turn an object into an earlier version of itself in place, so that what depends
// on it can stay. That is done for a routine's body, and for a table that has only gained columns
// and checks. Nothing for any other change.
[[nodiscard]] std::optional<std::string> amendment(const Entry& present, const Entry& target);

}  // namespace agents::engines::postgres
