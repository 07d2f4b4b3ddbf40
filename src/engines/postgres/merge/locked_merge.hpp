#pragma once

#include "agents/merge.hpp"
#include "engines/postgres/restore/stage.hpp"

namespace agents::engines::postgres {

// A merge's part in a restore: which locks it needs, its target once those are held, and which of
// the restore's failures are conflicts.
class LockedMerge {
 public:
  // The link and the merge must outlive it.
  LockedMerge(Link& link, Merge& merge, const Job& job) : link_(link), merge_(merge), job_(job) {}

  // Confines the locks to the tables whose rows the patches change, unless these change more.
  // `now` needs only its `live`.
  Result<void> foresee_locks(const Capture& now, WriteLocks& locks);

  // `present` must outlive the calls that follow.
  Result<rows::Snapshot> merge_into(const Capture& present);
  [[nodiscard]] const Manifest& goal() const { return goal_; }
  [[nodiscard]] const Merging& traits() const { return traits_; }
  [[nodiscard]] bool is_blocked() const { return merge_.conflicts.blocking; }

  // Whether the locks are enough for that target. If not, it widens them for the next attempt.
  Result<bool> check_locks(const rows::Snapshot& target, WriteLocks& locks) const;

  // Whether the failure shows that later work is in the way, which no rebuild changes.
  [[nodiscard]] bool is_in_the_way(const Error& error) const;
  // Records the failure as conflicts, if it is such, and says whether it is.
  Result<bool> block_on(const Error& error, const Lessons& lessons, const rows::Snapshot& target);

 private:
  Result<bool> has_definitions_of_ours(const rows::Snapshot& target) const;

  Link& link_;
  Merge& merge_;
  Job job_;
  Manifest goal_;
  Merging traits_;
};

}  // namespace agents::engines::postgres
