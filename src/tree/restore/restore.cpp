#include "tree/restore/restore.hpp"

#include <unistd.h>

#include <algorithm>
#include <mutex>

#include "base/descend.hpp"
#include "base/errors.hpp"
#include "base/os/file_system.hpp"
#include "base/os/obstacles.hpp"
#include "base/os/paths.hpp"
#include "base/parallel.hpp"
#include "base/text.hpp"
#include "store/reachability.hpp"
#include "tree/databases.hpp"
#include "tree/hard_links.hpp"
#include "tree/merge/live_merge.hpp"
#include "tree/restore/goal.hpp"
#include "tree/restore/rewrite.hpp"
#include "tree/restore/shortfalls.hpp"

namespace agents::tree {
namespace {

using Kind = Entry::Kind;

// Drops what must not be touched: a path that the target could not capture, and a folder that is
// left with nothing to remove. False if nothing remains of `change`.
Result<bool> prune(Difference& change) {
  if (change.after && !change.after->is_captured()) return false;
  for (Difference& child : std::exchange(change.children, {})) {
    if (TRY(descend([&] { return prune(child); }))) change.children.push_back(std::move(child));
  }
  if (!change.children.empty()) return true;
  return change.after ? !change.only_leads_on() : !change.holds_left_out;
}

Failure in_the_way(const fs::path& path, const std::string& reason) {
  return fail(ErrorCode::kConflict, quote(path.native()) + " is in the way",
              "it cannot be saved first: " + reason, "move it away, then try again");
}

bool is_ours(const Entry& entry) {
  return ::geteuid() == 0 || ::geteuid() == entry.permissions.owner;
}

// A folder's owner can give themselves the right to write.
Result<void> check_writable(const fs::path& folder, bool ours) {
  if (::access(folder.c_str(), W_OK | X_OK) == 0 || errno == ENAMETOOLONG ||
      (ours && errno == EACCES)) {
    return {};
  }
  return cannot("write in", folder.native());
}

std::uint64_t bytes_on_disk(const Entry* entry) {
  if (entry == nullptr || is_folder(entry)) return 0;
  std::uint64_t size = entry->size;
  for (const Hole& hole : entry->holes.value_or(Holes())) size -= std::min(size, hole.size);
  return size;
}

bool changes_database(const Difference& change) {
  return change.same_kind() && change.after->kind == Kind::kDatabase &&
         !change.before->same_content(*change.after);
}

class TreeRestore final : public Restore {
 public:
  TreeRestore(Root root, Tree target, const Job& job, std::unique_ptr<LiveMerge> merge = {})
      : root_(std::move(root)), target_(std::move(target)), job_(job), merge_(std::move(merge)) {}

  Result<Manifest> capture() override {
    // The newest capture may know that a file has changed under the stamp that the target has.
    const Tree latest =
        job_.latest == nullptr ? target_ : load_tree(*job_.latest, job_.store).value_or(Tree());
    Restoring restoring{target_, std::bind_front(&TreeRestore::lock_database, this)};
    if (merge_) restoring.may_replace = std::bind_front(&LiveMerge::may_replace, merge_.get());
    found_ = TRY(capture_tree(root_, latest, job_, &restoring));
    present_ = TRY(load_tree(found_, job_.store));
    if (merge_) target_ = TRY(merge_->goal_for(found_));
    return found_;
  }

  Result<void> check() override {
    goal_ = TRY(goal_of(present_, target_, root_.path, job_));
    plan_ = TRY(plan_between(found_, goal_.tree, job_));
    if (!plan_) return {};
    if (!plan_->same_kind() || plan_->either().kind == Kind::kFile) {
      TRY(check_may_create(root_.path));
    }
    if (merge_) TRY(lock_for_goal());
    const std::vector<const Difference*> changes = flatten(*plan_);
    return parallel_for(changes.size(), [&](std::size_t i) { return check_change(*changes[i]); });
  }

  Result<void> rehearse() override {
    std::uint64_t freed = 0;
    std::uint64_t needed = 0;
    const LinkIndex links(goal_.tree.hard_links);
    for (const Difference* change : flatten(plan_)) {
      if (changes_database(*change) && databases_.contains(change->path)) {
        TRY(databases_.at(change->path)->rehearse());
      }
      freed += bytes_on_disk(change->before.get());
      const auto names = links.names_of(change->path);
      if (names.empty() || names.front() == change->path)
        needed += bytes_on_disk(change->after.get());
    }
    if (merge_) merge_->gather_conflicts();
    return check_room(root_.path, freed, needed);
  }

  Result<void> prepare() override {
    for (const Difference* change : flatten(plan_)) {
      if (changes_database(*change) && databases_.contains(change->path)) {
        TRY(databases_.at(change->path)->prepare());
      }
    }
    if (merge_) merge_->gather_conflicts();
    return {};
  }

  Result<Manifest> apply() override {
    if (!plan_) return found_;
    const Linking linking(present_, goal_.tree, *plan_, job_.scope);
    written_ = true;
    Omissions notes;
    TRY(rewrite_tree(*plan_, {root_, linking, databases_, notes, job_, present_.scanned_ns}));
    databases_.clear();

    Manifest reached = TRY(capture_tree(root_, present_, job_));
    if (const auto left = TRY(plan_between(reached, goal_.tree, job_))) {
      TRY(judge_shortfalls(*left, *plan_, root_.path, notes));
    }
    std::ranges::move(notes.describe(), std::back_inserter(goal_.warnings));
    if (!merge_) return reached;
    drop_notes_of_other_writers(goal_.warnings);
    return without_other_writers(reached, found_, goal_.tree, job_);
  }

  bool has_written() const override { return written_; }
  std::vector<std::string> warnings() const override { return goal_.warnings; }
  Result<std::optional<Manifest>> goal() const override {
    return TRY(save_tree(goal_.tree, job_.store));
  }

 private:
  fs::path path_of(const std::string& relative) const {
    return relative.empty() ? root_.path : root_.path / relative;
  }

  bool stays_for_its_writer(const std::string& database) const {
    const auto wanted = entry_at(target_, database, job_.store);
    const auto folder = File::open(path_of(database).parent_path(), kReferenceOnly | O_DIRECTORY);
    return wanted && !*wanted && folder &&
           is_database_open_for_writing(*folder, path_of(database).filename());
  }

  // A database that is read-only, or that another name shares, is replaced like any other file.
  Result<bool> can_lock(const std::string& path) const {
    const std::optional<Stat> status = TRY(examine(path_of(path)));
    return status && status->st_nlink == 1 && ::access(path_of(path).c_str(), W_OK) == 0;
  }

  // One that is to go is locked as well, so that nothing is written to it after the capture. But
  // while a program has it open, it stays.
  Result<Manifest> lock_database(const std::string& path, const Entry* goal,
                                 const Manifest& found) {
    if (!TRY(can_lock(path))) return found;
    if (auto locked = merge_ ? TRY(retitled(merge_->lock_database(path, found),
                                            "cannot merge " + quote(path_of(path).native())))
                             : std::nullopt) {
      const std::scoped_lock lock(mutex_);
      if (locked->restore) databases_[path] = std::move(locked->restore);
      return std::move(locked->present);
    }
    if (goal == nullptr && stays_for_its_writer(path)) return found;
    return lock_towards(merge_ ? nullptr : goal, path, found);
  }

  // Of a database that a merge replaces as a whole, the goal is known only after the capture.
  Result<void> lock_for_goal() {
    for (const Difference* change : flatten(plan_)) {
      const std::string& path = change->path;
      if (!changes_database(*change) || merge_->has_locked(path)) continue;
      databases_.erase(path);
      const Manifest found = manifest_of(*change->before);
      if (TRY(can_lock(path)) &&
          TRY(lock_towards(change->after.get(), path, found)).state != found.state) {
        return fail(ErrorCode::kBusy, quote(path_of(path).native()) + " has just been changed", {},
                    "stop the program that writes it, and try again");
      }
    }
    return {};
  }

  Result<Manifest> lock_towards(const Entry* goal, const std::string& path, const Manifest& found) {
    const engines::Engine& engine = *TRY(engine_of({.text = found.format}));
    auto begun = checkpoints_at(engine, path_of(path), root_.config)
                     ->begin_restore(goal == nullptr ? found : manifest_of(*goal), unscoped(job_));
    if (!begun && begun.error().code == ErrorCode::kDamaged) return found;  // check() names it.
    auto restore = TRY(retitled(std::move(begun), "cannot lock " + quote(path_of(path).native())));
    auto present = restore->capture();
    const std::scoped_lock lock(mutex_);
    if (present && present->condition == Condition::kPresent) databases_[path] = std::move(restore);
    return present;
  }

  Result<void> check_change(const Difference& change) {
    TRY(job_.context.check());
    TRY(check_nothing_is_lost(change));
    TRY(check_permissions(change));
    if (!change.after || (change.before && change.before->same_content(*change.after) &&
                          !change.relinked && change.before->holes == change.after->holes)) {
      return {};
    }
    auto checked = check_content(change);
    if (checked || checked.error().code != ErrorCode::kDamaged) return checked;
    return Failure(with_hint_to_skip(
        retitled(checked.error(), "cannot restore " + quote(path_of(change.path).native()))));
  }

  Result<void> check_nothing_is_lost(const Difference& change) const {
    const bool unread = change.before && !change.before->is_captured();
    const bool must_go = change.after && !change.same_kind();
    if (!unread && (!change.holds_left_out || !must_go)) return {};
    return in_the_way(path_of(change.path), unread ? change.before->why_not_captured()
                                                   : "it holds files that are left out");
  }

  // Whether it has to be removed or replaced, but can neither be that nor be written in place.
  bool is_stuck(const Difference& change) const {
    const Entry& present = *change.before;
    const bool stays = change.same_kind()
                           ? is_folder(&present) || present.same_content(*change.after)
                           : change.holds_left_out;
    const fs::path path = path_of(change.path);
    if (stays || !is_irremovable(path)) return false;
    return !change.same_kind() || present.kind == Kind::kSymlink || is_ours(present) ||
           ::access(path.c_str(), W_OK) != 0;
  }

  Result<void> check_permissions(const Difference& change) const {
    if (!change.before) return {};
    const Entry& present = *change.before;
    if (change.same_kind() && present.permissions.mode != change.after->permissions.mode &&
        !is_ours(present) && (present.kind != Kind::kFile || present.same_content(*change.after))) {
      return os_failure(EPERM, "cannot set the mode of " + quote(path_of(change.path).native()));
    }
    if (is_stuck(change)) {
      return os_failure(EPERM, "cannot replace " + quote(path_of(change.path).native()));
    }
    if (present.kind != Kind::kDirectory) return {};
    const bool renames_inside = std::ranges::any_of(change.children, [](const Difference& child) {
      return !child.same_kind() || child.either().kind != Kind::kDirectory;
    });
    return renames_inside ? check_writable(path_of(change.path), is_ours(present)) : Result<void>();
  }

  Result<void> check_content(const Difference& change) {
    if (change.same_kind() && databases_.contains(change.path)) {
      if (merge_ && merge_->has_locked(change.path)) return {};
      return databases_.at(change.path)->check();
    }
    if (change.after->kind == Kind::kDirectory) return {};
    if (change.after->kind == Kind::kDatabase && !change.same_kind()) {
      TRY(check_no_stray_journal(change));
    }
    Node content;
    add_link(*change.after, content);
    return store::check_links(content, job_);
  }

  // A new database file needs its journals gone, and they may be all that is left of the old one.
  Result<void> check_no_stray_journal(const Difference& change) {
    for (const std::string_view ending : TRY(engine_of(*change.after))->file_format()->sidecars()) {
      const std::string path = path_of(change.path).native() + std::string(ending);
      const auto status = examine(path).value_or(std::nullopt);
      if (!status || status->st_size == 0) continue;
      const auto saved =
          change.path.empty()
              ? std::nullopt
              : TRY(entry_at(present_, change.path + std::string(ending), job_.store));
      if (!saved || !saved->is_captured()) return in_the_way(path, "no checkpoint holds it");
    }
    return {};
  }

  Root root_;
  Tree target_;
  Job job_;
  std::unique_ptr<LiveMerge> merge_;  // Null in a plain restore.
  Manifest found_;
  Tree present_;
  Goal goal_;
  std::optional<Difference> plan_;
  std::mutex mutex_;  // Guards `databases_` during the capture.
  LockedDatabases databases_;
  bool written_ = false;
};

}  // namespace

Result<std::optional<Difference>> plan_between(const Manifest& present, const Tree& target,
                                               const Job& job) {
  auto plan = TRY(find_difference(TRY(load_tree(present, job.store)), target, job));
  if (plan && !TRY(prune(*plan))) plan.reset();
  return plan;
}

Result<std::unique_ptr<Restore>> begin_restore(Root root, const Manifest& target, const Job& job) {
  return std::make_unique<TreeRestore>(std::move(root), TRY(load_tree(target, job.store)), job);
}

Result<std::unique_ptr<Restore>> begin_merge(Root root, Merge& merge, const Job& job) {
  auto live = TRY(LiveMerge::begin(root, merge, job));
  Tree likely_goal = live->likely_goal();
  return std::make_unique<TreeRestore>(std::move(root), std::move(likely_goal), job,
                                       std::move(live));
}

}  // namespace agents::tree
