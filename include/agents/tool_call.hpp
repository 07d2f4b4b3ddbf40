#pragma once

#include <string>
#include <vector>

#include "agents/guard.hpp"

namespace agents {

// Something that a coding agent does, as its client's hooks report it.
struct ToolCall {
  enum class Kind { kCommand, kEdit, kTool };  // Its steps are of kind "command", "edit" or "tool".

  std::string id;  // The same at its start and its end. Of several with one id, the newest ends.
  Kind kind = Kind::kCommand;
  std::string command;  // It is stored with credentials masked.
};

// What there is to tell after an event of a coding agent.
struct CallReport {
  std::vector<Verdict> verdicts;  // Only those that are not harmless.
  // A sentence for each resource that could not be checkpointed, with the reason.
  std::vector<std::string> unguarded;
};

}  // namespace agents
