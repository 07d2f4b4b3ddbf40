#include "tree/merge/live_merge.hpp"

#include "base/errors.hpp"
#include "tree/databases.hpp"
#include "tree/graft.hpp"
#include "tree/merge/databases.hpp"
#include "tree/merge/merge.hpp"

namespace agents::tree {

LiveMerge::LiveMerge(Root root, Merge& merge, const Job& job)
    : root_(std::move(root)), merge_(merge), job_(job), choice_(choice_of(merge, root_)) {}

Result<std::unique_ptr<LiveMerge>> LiveMerge::begin(const Root& root, Merge& merge,
                                                    const Job& job) {
  auto live = std::make_unique<LiveMerge>(root, merge, job);
  for (const Patch& patch : merge.patches) {
    States& states = live->states_.emplace_back();
    states.theirs = TRY(load_tree(patch.theirs, job.store));
    if (!patch.base) {
      live->may_change_any_ = true;
      continue;
    }
    states.base = TRY(load_tree(*patch.base, job.store));
    const auto changes = TRY(find_difference(*states.base, states.theirs, job));
    for (const Difference* change : flatten(changes)) live->changed_.insert(change->path);
  }
  return live;
}

// With several patches, a path that is as the last one has it may be replaced all the same.
Tree LiveMerge::likely_goal() const {
  return states_.size() == 1 ? states_.front().theirs : Tree();
}

std::string LiveMerge::name_of(const std::string& path) const {
  return path.empty() ? root_.path.filename().native() : path;
}

bool LiveMerge::may_replace(const std::string& path, bool is_database) const {
  if (!may_change_any_ && !changed_.contains(path)) return false;
  return is_database ? choice_.may_take_tables_of(name_of(path))
                     : choice_.takes_file(name_of(path), false);
}

// Empty unless each that changes the path has a database of that engine there, before and after.
Result<std::vector<Patch>> LiveMerge::patches_of(const std::string& path,
                                                 std::string_view engine) const {
  const auto fits = [&](const Outcome& entry) {
    return entry && is_database(&*entry) && entry->engine_name() == engine;
  };
  std::vector<Patch> patches;
  for (const States& states : states_) {
    const Outcome theirs = TRY(entry_at(states.theirs, path, job_.store));
    const Outcome base = states.base ? TRY(entry_at(*states.base, path, job_.store)) : Outcome();
    if (states.base && (base && theirs ? base->same_content(*theirs) : !base && !theirs)) continue;
    if (!fits(theirs) || (states.base && !fits(base))) return std::vector<Patch>();
    patches.push_back({.theirs = manifest_of(*theirs)});
    if (base) patches.back().base = manifest_of(*base);
  }
  return patches;
}

Result<std::optional<LiveMerge::Locked>> LiveMerge::lock_database(const std::string& path,
                                                                  const Manifest& found) {
  const engines::Engine& engine = *TRY(engine_of({.text = found.format}));
  auto database = std::make_unique<Database>();
  database->tables = merge_of_tables(name_of(path), merge_, choice_);
  database->tables.patches = TRY(patches_of(path, engine.name()));
  if (database->tables.patches.empty()) return std::nullopt;
  database->engine =
      checkpoints_at(engine, path.empty() ? root_.path : root_.path / path, root_.config);
  Locked locked{.restore = TRY(database->engine->begin_merge(database->tables, unscoped(job_)))};
  locked.present = TRY(locked.restore->capture());
  if (locked.present.condition != Condition::kPresent) return Locked{.present = locked.present};
  const Conflicts& conflicts = database->tables.conflicts;
  if (!conflicts.blocking) TRY(locked.restore->check());
  if (!conflicts.blocking) database->goal = TRY(locked.restore->goal());
  const std::scoped_lock lock(mutex_);
  databases_[path] = std::move(database);
  return locked;
}

Result<Tree> LiveMerge::goal_for(const Manifest& present) {
  std::set<std::string> locked;
  for (const auto& [path, database] : databases_) locked.insert(path);
  Tree goal = TRY(load_tree(TRY(merge_trees(present, merge_, root_, job_, locked)), job_.store));
  gather_conflicts();
  Grafts grafts;
  for (const auto& [path, database] : databases_) {
    const Outcome entry = TRY(entry_at(goal, path, job_.store));
    if (entry && database->goal) grafts[path] = with_state(*entry, *database->goal);
  }
  return with_grafts(std::move(goal), grafts, job_.store);
}

void LiveMerge::gather_conflicts() {
  for (const auto& [path, database] : databases_) gather(database->tables, name_of(path), merge_);
}

}  // namespace agents::tree
