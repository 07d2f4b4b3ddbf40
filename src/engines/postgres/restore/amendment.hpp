#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engines/postgres/schema/archive.hpp"

namespace agents::engines::postgres {

// The type of a plan's entries that hold one statement of an Amendment. The tag is the name_of()
// what they alter.
inline constexpr std::string_view kAlteration = "ALTERATION";

// Statements that turn an object into another version of itself in place, so that it keeps its id,
// and what depends on it can stay.
struct Amendment {
  std::vector<std::string> undo;  // They run while the present's objects go.
  std::vector<std::string> before_rows;
  std::vector<std::string> after_rows;  // The present rows might break them.
};

// Whether both have one name, tablespace and access method.
[[nodiscard]] bool is_stored_alike(const Entry& present, const Entry& target);

// For a routine's body, a sequence's options and the database's settings. Nothing for the rest.
[[nodiscard]] std::optional<Amendment> amend(const Entry& present, const Entry& target);

}  // namespace agents::engines::postgres
