#pragma once

#include <string>
#include <vector>

#include "workspace/calls/call.hpp"

// Tool calls overlap, and other operations run inside them, but their steps must not: a change that
// two steps held would be reverted twice. So a resource's history is cut at every event, and each
// stretch goes to one step. A call has a further step for each later stretch that changed
// something.
namespace agents::workspace {

// Ends the steps of tool calls at the present states, which must be durable. What has changed goes
// to the call that is `ending`, if there is one, or else to the newest that is running.
Result<void> cut_calls(const UnitOfWork& unit, const std::vector<catalog::Member>& present,
                       Call* ending = nullptr);

// Of the checkpoint that a call begins with.
[[nodiscard]] std::string message_before(const catalog::Operation& call);

}  // namespace agents::workspace
