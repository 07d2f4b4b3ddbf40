#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "workspace/steps/history.hpp"

namespace agents::workspace {

// After this long, nobody expects to hear of the end of a tool call.
inline constexpr std::chrono::milliseconds kLongestCall = std::chrono::hours(1);

// A tool call of a coding agent that has not been judged yet.
struct Call {
  std::string id;
  std::string kind;                      // Of its steps.
  catalog::Operation first;              // Its number is 0 if the call's start was not reported.
  std::vector<std::int64_t> operations;  // Newest first.
  bool running = true;
  std::vector<std::string> resource_ids;  // Of those whose checkpoint it began with.

  [[nodiscard]] bool covers(std::string_view resource_id) const;
  [[nodiscard]] bool is_overdue() const {
    return catalog::now_ms() - first.created_ms > kLongestCall.count();
  }
};

[[nodiscard]] std::string step_kind_of(ToolCall::Kind kind);
[[nodiscard]] bool is_call_kind(std::string_view step_kind);

// Newest first.
Result<std::vector<Call>> calls_of(const UnitOfWork& unit);
Result<void> save_call(const UnitOfWork& unit, const Call& call);
// Its steps stay.
Result<void> forget_call(const UnitOfWork& unit, const Call& call);

// Whether the operation belongs to a call whose end may still be reported.
Result<bool> is_running(const UnitOfWork& unit, std::int64_t operation);

// The start of a command, on one line.
[[nodiscard]] std::string excerpt_of(std::string_view command);
// Adds a comment to the operation's command. With `disown` it also leaves its session, so that a
// revert of that does not take back what others may have done.
Result<void> remark_on(const UnitOfWork& unit, std::int64_t operation, std::string_view remark,
                       bool disown = false);

inline constexpr std::string_view kNoEnd = "its end was not reported";

}  // namespace agents::workspace
