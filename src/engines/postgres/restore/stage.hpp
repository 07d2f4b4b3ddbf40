#pragma once

#include <string>
#include <vector>

#include "engines/postgres/checkpoint/comparable.hpp"
#include "engines/postgres/restore/lock_budget.hpp"
#include "engines/postgres/restore/schema_plan.hpp"

namespace agents::engines::postgres {

// A restore that only lacks its commit.
struct Staged {
  Capture reached;
  std::vector<ObjectChange> misses;   // From the target's definitions to those reached.
  bool weakened_constraints = false;  // Some are NOT VALID, which explains misses.
  std::vector<std::string> warnings;

  void warn(std::string line);
};

// What the steps of one restore share.
struct Stage {
  Link& link;
  const rows::Snapshot& target;
  const WantedEntries& wanted;
  LockBudget& budget;
  const Job& job;
};

// Turns the database into the target inside the transaction that captured `present`, and reads the
// result back. Fails with kConflict if rows that no checkpoint holds would be lost.
Result<Staged> stage_restore(const Stage& stage, const Capture& present,
                             RebuildScope rebuild_scope);

// Whether that would only add to what the database holds, so that it is safe to stop halfway.
Result<bool> only_adds(const Stage& stage, const Capture& present);

}  // namespace agents::engines::postgres
