#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agents/conflicts.hpp"
#include "agents/manifest.hpp"

namespace agents {

// A change to bring in. To revert a step, `base` is the state after it and `theirs` the one before.
// To commit a sandbox, they are its first and its present state.
struct Patch {
  std::optional<Manifest> base;  // Nothing stands for the present, as in a partial rollback.
  Manifest theirs;
};

// One resource's three-way merge: what to bring into its present state, called "ours", and what was
// found in the way.
struct Merge {
  std::vector<Patch> patches;  // Each is merged into the result of the one before. Never empty.
  Selection selection;
  std::vector<std::string> volatiles;  // Patterns of the tables and paths that stay as ours.
  OnConflict on_conflict = OnConflict::kStop;
  // It finishes an interrupted merge, so ours may be anywhere between the base and theirs. What
  // that has left damaged or missing is taken from theirs, and equal changes never conflict.
  bool resumes = false;

  Conflicts conflicts;
  std::set<std::string> found;  // The tables and paths of the selection that have named something.

  // Records a conflict, and says whether theirs is to win it.
  bool settle(Conflict conflict);
  // Records one that theirs cannot win, so that only kSkip gets past it.
  void refuse(Conflict conflict);
  // Records one that no choice gets past.
  void block(Conflict conflict);
  // Forgets the conflicts, before ours is captured again.
  void start_over() { conflicts = {}; }

  // Whether a table, which may go by several names, takes part. Ask for every table, changed or
  // not, so that a name that matches none is noticed.
  [[nodiscard]] bool takes_table(const std::vector<std::string>& names);

  // The result, if the states' digests and conditions decide it without a look at their parts.
  [[nodiscard]] std::optional<Manifest> decide_whole(const Patch& patch, const Manifest& ours);
};

}  // namespace agents
