#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/changes.hpp"
#include "mcp/tool.hpp"

// How the tools show a change set.
namespace agents::mcp {

// The detail that the call asks for.
[[nodiscard]] DiffLimits limits_of(const ToolCall& call);

// All of it, under the names that the client knows.
[[nodiscard]] std::string render_changes(const ToolCall& call, ChangeSet changes);

// The member `changes` of a real change's result: a glimpse, and a note if that is not all.
// `before` is the checkpoint that the diff tool needs for the rest.
void write_changes(JsonWriter& json, const ToolCall& call, ChangeSet changes,
                   std::string_view before);

// The result of a dry run, as JSON: the call's page of the changes.
[[nodiscard]] std::string dry_run_result(const ToolCall& call, ChangeSet changes,
                                         std::string_view conflicts = {});

// Where the client can ask, has the person agree to what `dry_run` says that the call will change.
Result<void> confirm_restore(ToolCall& call, std::string_view question,
                             const std::function<Result<RollbackResult>()>& dry_run);

// Resources, for a message.
[[nodiscard]] std::string listed(const ToolCall& call, const std::vector<std::string>& names);

// `offset` pages a dry run. Repeating a real change for its next page would make it twice.
Result<void> check_offset(const ToolCall& call);

}  // namespace agents::mcp
