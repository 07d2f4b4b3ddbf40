#pragma once

#include "agents/repairable.hpp"

namespace agents::rows {

// Gives the ability to the checkpoints of an engine that stores a Snapshot. It names tables, and
// "definitions".
class RepairableSnapshots : public Repairable {
 public:
  std::unique_ptr<Repair> begin_repair(DamageTest is_damaged, const Job& job) override;
};

}  // namespace agents::rows
