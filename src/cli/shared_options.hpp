#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agents/changes.hpp"
#include "agents/conflicts.hpp"
#include "cli/invocation.hpp"

// Options that several commands have, and their values.
namespace agents::cli {

[[nodiscard]] Option resource_option();
[[nodiscard]] Option table_option();
[[nodiscard]] Option path_option();
[[nodiscard]] Option on_conflict_option();
[[nodiscard]] Option yes_option();

// Refuses an empty value: an unset shell variable must not turn "only this" into "everything".
Result<std::vector<std::string>> filled_values(const Arguments& arguments,
                                               const std::string& option);

// From --table, --path, --column and --where.
Result<Selection> selection_of(const Arguments& arguments);
Result<OnConflict> on_conflict_of(const Arguments& arguments);
// The values of --into, as RollbackOptions has them.
Result<std::map<std::string, std::string>> into_of(const Arguments& arguments);
// Empty without --session.
Result<std::string> session_of(const Arguments& arguments);

// The project that holds the current folder.
[[nodiscard]] std::optional<ProjectRecord> project_here(const Workspace& workspace);
// The first operand, or else that project's name, or else empty.
[[nodiscard]] std::string selector_of(const Invocation& call);
// All operands but the last `others`, or else that project's name. Fails if there is neither.
Result<std::vector<std::string>> required_selectors(const Invocation& call, std::size_t others = 0);

// That of $AGENTS_SESSION, or else empty.
[[nodiscard]] std::string inherited_session();

}  // namespace agents::cli
