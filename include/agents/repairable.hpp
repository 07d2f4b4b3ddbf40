#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "agents/checkpointable.hpp"

namespace agents {

// Whether a chunk is lost, or is a node whose links lead to one that is.
using DamageTest = std::function<bool(const Digest&)>;

// Work on the damaged states of one resource. Many of them share their damage, so it should
// remember what it has found out. It does not touch the resource, which may be gone.
class Repair {
 public:
  virtual ~Repair() = default;

  // The names of the files or tables that the damage lies in. It fails with kDamaged if what is
  // lost is the way to all of them.
  [[nodiscard]] virtual Result<std::vector<std::string>> damaged_parts(const Manifest& state) = 0;

  // Gets lost data from `donor`, an intact state from another time. It may put chunks that could be
  // the lost ones, since their names prove it. And it may return a manifest with the same `state`,
  // in which damaged parts have given way to the donor's.
  [[nodiscard]] virtual Result<Manifest> salvage(const Manifest& state, const Manifest& /*donor*/) {
    return state;
  }
};

// The ability to look into damaged states, for a handler that is also Checkpointable.
class Repairable {
 public:
  virtual ~Repairable() = default;

  // This handler and the job's members outlive the result.
  [[nodiscard]] virtual std::unique_ptr<Repair> begin_repair(DamageTest is_damaged,
                                                             const Job& job) = 0;
};

}  // namespace agents
