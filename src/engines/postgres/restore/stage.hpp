#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engines/postgres/checkpoint/comparable.hpp"
#include "engines/postgres/checkpoint/table_reader.hpp"
#include "engines/postgres/restore/lock_budget.hpp"
#include "engines/postgres/restore/schema_plan.hpp"
#include "engines/postgres/restore/write_locks.hpp"

namespace agents::engines::postgres {

// A restore that only lacks its commit.
struct Staged {
  Capture reached;
  std::vector<ObjectChange> misses;   // From the target's definitions to those reached.
  bool weakened_constraints = false;  // Some are NOT VALID, which explains misses.
  std::set<std::string> altered_tables;
  std::set<std::string> rebuilt_tables;
  std::vector<std::string> warnings;
  // The calls of setval() that no transaction can take back, and those that would reverse them.
  std::string last_statements;
  std::string reversal;
  // In a merge, by name: where the sequences stood when they were dropped to be made anew.
  std::map<std::string, std::string> last_drawn;

  void warn(std::string line);
};

// What failed attempts have shown.
struct Lessons {
  std::set<std::string> unalterable;   // These tables have to be rebuilt.
  std::set<std::string> unrestorable;  // The rows of these are to stay, as the user has allowed.
  bool has_altered = false;            // To rebuild what has changed would be another plan.
  bool is_hopeless = false;            // No rebuild gives the login the rights that it lacks.

  std::string culprit;   // The name of what was being written at the last failure.
  std::string orphaned;  // A table that cannot be restored, and that a cascade has reached.

  [[nodiscard]] std::size_t size() const { return unalterable.size() + unrestorable.size(); }
};

// How the restore of a merge's result differs from a rollback.
struct Merging {
  const Capture* ours = nullptr;  // What was captured under the locks.
  bool is_exact = false;          // The result is a state that a database has had.
  bool is_from_elsewhere = false;
};

// What the steps of one restore share.
struct Stage {
  Link& link;
  const rows::Snapshot& target;
  const WantedEntries& wanted;
  const KnownRows& known;
  WriteLocks& locks;
  LockBudget& budget;
  Lessons& lessons;
  const Job& job;
  bool fills_clone = false;
  const Merging* merging = nullptr;

  // Whether no database has held the target, so that only the server can tell if it is valid.
  [[nodiscard]] bool is_target_unproven() const { return merging != nullptr && !merging->is_exact; }

  // Whether the target was captured from another database, such as a sandbox.
  [[nodiscard]] bool is_target_elsewhere(const Capture& present) const;
};

// Whether the server has turned a statement down, so that another way may work.
[[nodiscard]] bool is_refusal(const Error& error);
// The advice for an object of that role.
[[nodiscard]] std::string how_to_join(const Link& link, const std::string& role);

// Turns the database into the target inside the transaction that captured `present`, and reads the
// result back. Fails with kConflict if rows that no checkpoint holds would be lost.
Result<Staged> stage_restore(const Stage& stage, const Capture& present,
                             RebuildScope rebuild_scope);

// Whether that would only add to what the database holds, so that it is safe to stop halfway.
Result<bool> only_adds(const Stage& stage, const Capture& present);

}  // namespace agents::engines::postgres
