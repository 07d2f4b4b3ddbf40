#pragma once

#include <string>
#include <vector>

#include "agents/checkpointable.hpp"

namespace agents::handlers {

// A handler whose restore keeps some of the present state, so that a preview must ask where it
// would end.
class KeepsLaterWork {
 public:
  struct Outcome {
    Manifest state;
    std::vector<std::string> warnings;  // As the restore would give them.
  };

  virtual ~KeepsLaterWork() = default;

  virtual Result<Outcome> outcome_of_restore(const Manifest& present, const Manifest& target,
                                             const Job& job) = 0;
};

}  // namespace agents::handlers
