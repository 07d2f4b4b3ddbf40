#pragma once

#include "remote/walk.hpp"

namespace agents::remote {

struct Pushed {
  Names written;  // The checkpoints that had no record there.
  Errors failed;  // Those that cannot be pushed, as they are damaged here.
  std::vector<std::string> warnings;
};

// Gives a repository that has been refreshed all that it lacks of the checkpoints: first the
// chunks, then the records.
Result<Pushed> push(Repository& repository, store::Store& store, Checkpoints checkpoints,
                    const Context& context);

}  // namespace agents::remote
