#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "agents/cloneable.hpp"

// Telling a write or a delete of files from what other programs write meanwhile.
namespace agents::handlers {

enum class Access { kWrite, kRemove };

// The path in captured states that such an access reaches.
using Locate = std::function<Result<std::string>(std::string_view typed, Access access)>;

// What a change has reached.
struct Footprint {
  std::vector<std::string> written;
  std::vector<std::string> removed;
  bool is_complete = true;
  std::optional<Error> failure;  // The change's.
};

// Makes the change on `resource`.
[[nodiscard]] Footprint follow_change(const Change& change, Writable& resource,
                                      const Locate& locate);

// As in Isolating, once the change is made, for a resource whose states are trees.
Result<std::optional<Transition>> tree_transition(Footprint footprint, Checkpointable& resource,
                                                  const Manifest& latest, const Job& job);

}  // namespace agents::handlers
