#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "agents/checkpointable.hpp"
#include "agents/handler.hpp"

namespace agents {

// A hidden clone, as Cloneable::place_clone() has placed it, for data that cannot be read where it
// is stored. It holds what an earlier view has left there, or nothing. `gc` removes it.
struct SpareClone {
  ResourceHandler& handler;
  std::filesystem::path folder;  // Its own.
};

// Gives the resource's spare clone, which is the caller's alone for as long as the view lasts.
using SpareCloneSource = std::function<Result<SpareClone>()>;

// The ability to read a captured state, for a handler that is also Checkpointable.
class Viewable {
 public:
  virtual ~Viewable() = default;

  // A handler that shows `state`, is not Writable, and refuses to show what this one would.
  // This handler and the arguments outlive it.
  [[nodiscard]] virtual Result<std::unique_ptr<ResourceHandler>> view(const Manifest& state,
                                                                      const SpareCloneSource& spare,
                                                                      const Job& job) = 0;
};

}  // namespace agents
