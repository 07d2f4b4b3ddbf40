#pragma once

#include <string>
#include <string_view>

#include "agents/changes.hpp"
#include "mcp/tool.hpp"

// How the tools show a change set.
namespace agents::mcp {

// The detail that the call asks for.
[[nodiscard]] DiffLimits limits_of(const ToolCall& call);

// All of it, under the names that the client knows.
[[nodiscard]] std::string render_changes(const ToolCall& call, ChangeSet changes);

// The result of a dry run, as JSON: the call's page of the changes.
[[nodiscard]] std::string dry_run_result(const ToolCall& call, ChangeSet changes);

// `offset` pages a dry run. Repeating a real change for its next page would make it twice.
Result<void> check_offset(const ToolCall& call);

}  // namespace agents::mcp
