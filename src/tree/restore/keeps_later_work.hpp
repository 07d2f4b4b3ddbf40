#pragma once

#include "agents/checkpointable.hpp"

namespace agents::tree {

// A Restore that keeps some of the present state, so that a preview must ask where it would end.
class KeepsLaterWork {
 public:
  virtual ~KeepsLaterWork() = default;

  // After check().
  virtual Result<Manifest> goal() const = 0;
};

}  // namespace agents::tree
