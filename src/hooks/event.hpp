#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agents/tool_call.hpp"
#include "project/clients/description.hpp"

namespace agents::hooks {

using project::Client;
using project::HookLevel;

inline constexpr std::size_t kMostEventBytes = std::size_t{64} << 20U;

enum class Phase { kPrompt, kBefore, kAfter, kFailure, kStop, kOther };

// What a client reports, in terms that are the same for all.
struct Event {
  Client client = Client::kClaude;  // The one that sent it: some run Claude Code's hooks too.
  Phase phase = Phase::kOther;
  std::string name;  // The client's own.
  std::string session;
  std::string prompt;
  std::optional<ToolCall> call;  // Nothing for a tool that needs no step.
  std::string replaced_call;     // The id of one that this takes over, and whose end will not come.
  bool can_continue = true;      // At a stop: whether the model may be given another turn.
  std::vector<fs::path> folders;  // Where the agent was started, and where it works.
};

// `client` is the one whose settings hold the hook. An error quotes nothing of the event.
Result<Event> parse_event(Client client, std::string_view text);

}  // namespace agents::hooks
