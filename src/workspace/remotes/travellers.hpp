#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "workspace/unit_of_work.hpp"

// The history of this machine in the form in which it travels.
namespace agents::workspace {

// Before the id of a pulled member. No id of a resource has it.
inline constexpr std::string_view kPulledPrefix = "pulled-";

// A checkpoint, or what a step has left.
struct Traveller {
  catalog::Checkpoint checkpoint;  // As a remote's record has it.
  bool is_dull = false;            // After a coding agent's tool call that changed nothing.
};

// Newest first.
Result<std::vector<Traveller>> travellers(const UnitOfWork& unit);

// Whether a member has that name, or is in that namespace. An empty selector selects all.
[[nodiscard]] bool is_selected(const catalog::Checkpoint& checkpoint, std::string_view selector);

}  // namespace agents::workspace
