#pragma once

#include <string>
#include <vector>

#include "agents/checkpointable.hpp"

// An `--exclude` pattern names a table as it stands, or as a shell's glob. With a `!` before it, it
// takes the table back in. In each list, the last pattern that names the table decides.
namespace agents::sql {

[[nodiscard]] bool is_excluded(const std::string& table, const agents::Scope& scope);

// For a table that goes by several names, such as with its schema, or its parent's.
[[nodiscard]] bool is_excluded(const std::vector<std::string>& names, const agents::Scope& scope);

// Whether it is excluded whatever other names it has.
[[nodiscard]] bool is_surely_excluded(const std::string& table, const agents::Scope& scope);

}  // namespace agents::sql
