#pragma once

#include <string>
#include <vector>

#include "agents/changes.hpp"
#include "agents/conflicts.hpp"
#include "cli/command.hpp"

// Options that several commands have, and their values.
namespace agents::cli {

[[nodiscard]] Option resource_option();
[[nodiscard]] Option table_option();
[[nodiscard]] Option path_option();
[[nodiscard]] Option on_conflict_option();
[[nodiscard]] Option yes_option();

// From --table, --path, --column and --where.
Result<Selection> selection_of(const Arguments& arguments);
Result<OnConflict> on_conflict_of(const Arguments& arguments);
// Empty without --session.
Result<std::string> session_of(const Arguments& arguments);

// That of $AGENTS_SESSION, or else empty.
[[nodiscard]] std::string inherited_session();

}  // namespace agents::cli
