#include "tree/git/goal.hpp"

#include <algorithm>

#include "base/descend.hpp"
#include "base/errors.hpp"
#include "base/os/paths.hpp"
#include "base/sorted_pairs.hpp"
#include "base/text.hpp"
#include "tree/content.hpp"
#include "tree/git/branches.hpp"
#include "tree/git/config.hpp"
#include "tree/git/git.hpp"

namespace agents::tree {
namespace {

// HEAD, the index, and what a merge, rebase or bisection under way keeps beside them. A repository
// of the format reftable has its HEAD among its other refs.
bool is_state_of_work_tree(const std::string& name) {
  return name == to_upper(name) || name == "index" || name.starts_with("rebase-") ||
         name == "sequencer" || name == "reftable";
}

class GitGoal {
 public:
  GitGoal(const fs::path& root, Amendments& amendments, const Job& job)
      : root_(root), amendments_(amendments), job_(job), filter_(job.scope) {}

  Result<void> search(const Difference& folder) {
    if (TRY(is_repository(folder.after.get(), job_.store))) return amend(folder);
    if (!is_folder(folder.after.get())) return {};
    for (const Difference& child : folder.children) {
      if (!child.after && child.before->name == ".git" &&
          TRY(is_repository(child.before.get(), job_.store))) {
        keep(child);
        warn(child,
             "this repository is newer than the checkpoint, and is kept; --exact-git removes it");
      } else {
        TRY(descend([&] { return search(child); }));
      }
    }
    return {};
  }

 private:
  void keep(const Difference& change) { amendments_.keep(change.path, change.before.get()); }
  void warn(const Difference& change, const std::string& line) {
    amendments_.warn(quote(change.path.empty() ? "." : change.path) + ": " + line);
  }

  Result<void> amend(const Difference& git) {
    if (!is_folder(git.before.get())) {
      drop_locks(git);
      return {};
    }
    Amendments untouched = job_.scope.skip_damaged ? amendments_ : Amendments();
    auto amended = amend_repository(git);
    if (amended || amended.error().code != ErrorCode::kDamaged || !job_.scope.skip_damaged) {
      return retitled(amended, "cannot read the repository " + quote(git.path));
    }
    amendments_ = std::move(untouched);
    keep(git);
    warn(git, "this repository was not restored: its stored copy is damaged");
    return {};
  }

  Result<void> amend_repository(const Difference& git) {
    const GitFolder folder{git.path, *git.after, amendments_, job_};
    bool objects_return = false;
    for (const Difference& child : git.children) {
      const std::string& name = child.either().name;
      if (name == "objects") {
        objects_return = unite_objects(child);
      } else if (is_state_of_work_tree(name) || (child.before && !child.before->is_captured())) {
        drop_locks(child);
        if (name == "reftable") {
          warn(child, "all refs of this format return; `agents undo` brings back the later ones");
        }
      } else if (name == "config") {
        TRY(keep_settings(git, child));
      } else if (name == "shallow") {
        // It names the commits whose parents are missing, so it goes with the objects.
        keep(child);
        if (objects_return && child.after) TRY(unite_lines(git, name, folder));
      } else if (name != "refs" && name != "packed-refs" && name != "worktrees") {
        TRY(unite(child));
        if (name == "hooks" && has_later_files(child)) warn_of_settings(child);
      }
    }
    return return_branches(folder, *git.before, TRY(sort_work_trees(git)));
  }

  void drop_locks(const Difference& changes) {
    for (const Difference* change : flatten(changes)) {
      if (is_git_lock(change->either().name)) amendments_.remove(change->path);
    }
  }

  // What is there stays, and what was lost returns.
  Result<void> unite(const Difference& change) {
    if (TRY(is_repository(change.after.get(), job_.store))) return amend(change);  // A submodule's.
    if (change.before && !(is_folder(change.before.get()) && is_folder(change.after.get()))) {
      keep(change);
      drop_locks(change);
      return {};
    }
    if (is_git_lock(change.either().name)) drop_locks(change);
    for (const Difference& child : change.children) TRY(descend([&] { return unite(child); }));
    return {};
  }

  // An object that differs has been damaged since. True if any returns.
  bool unite_objects(const Difference& objects) {
    bool any_returns = false;
    for (const Difference* change : flatten(objects)) {
      const std::string& name = change->either().name;
      if (is_git_lock(name)) {
        amendments_.remove(change->path);
      } else if (!change->after || is_cache_of_objects(name) ||
                 (change->before && name == "alternates") ||
                 any_part_of(change->path, [](std::string_view part) {
                   return part.ends_with("/commit-graphs");
                 })) {
        keep(*change);
      } else {
        any_returns = any_returns || (!change->before && !is_folder(change->after.get()));
      }
    }
    return any_returns;
  }

  Result<void> unite_lines(const Difference& git, const std::string& name,
                           const GitFolder& folder) {
    const std::string both =
        TRY(text_at(git.before.get(), name, job_)) + TRY(text_at(git.after.get(), name, job_));
    const auto all = split(both, '\n');
    std::string text;
    for (const std::string_view line : std::set(all.begin(), all.end())) {
      if (!line.empty()) text.append(line) += '\n';
    }
    return folder.write(name, text);
  }

  Result<void> keep_settings(const Difference& git, const Difference& config) {
    const std::string now = TRY(text_at(git.before.get(), "config", job_));
    const std::string then = TRY(text_at(git.after.get(), "config", job_));
    const std::string united = with_lost_sections(now, then);
    if (united == then) return {};
    warn_of_settings(config);
    if (united != now) {
      Entry file = TRY(new_file(united, config.before->permissions, job_));
      amendments_.set(config.path, std::move(file));
    } else {
      keep(config);
    }
    return {};
  }

  static bool has_later_files(const Difference& folder) {
    return std::ranges::any_of(flatten(folder), [](const Difference* change) {
      return change->before && !is_folder(change->before.get());
    });
  }

  void warn_of_settings(const Difference& change) {
    warn(change, "later changes are kept; --exact-git takes them back");
  }

  // A linked work tree inside the root returns with it, or goes. One outside stays as it is.
  Result<WorkTrees> sort_work_trees(const Difference& git) {
    WorkTrees trees;
    const auto add_returned = [&](std::string folder, const Entry* now,
                                  const Entry* then) -> Result<void> {
      WorkTrees::Returned& tree =
          trees.returned.emplace_back(WorkTrees::Returned{.folder = std::move(folder)});
      tree.head_now = TRY(read_head(now, job_));
      tree.head_then = TRY(read_head(then, job_));
      return {};
    };
    TRY(add_returned("", git.before.get(), git.after.get()));
    for (const Difference& child : git.children) {
      if (child.either().name == "worktrees") drop_locks(child);
    }
    const Listing now = TRY(linked_trees(*git.before));
    const Listing then = TRY(linked_trees(*git.after));
    for (const auto& tree : pair_up(now, then, &Entry::name)) {
      const std::string folder = child_path("worktrees", tree.either().name);
      const std::string path = child_path(git.path, folder);
      const std::string pointer =
          TRY(text_at(tree.before != nullptr ? tree.before : tree.after, "gitdir", job_));
      const fs::path place = (root_ / path / trim(pointer)).lexically_normal();
      if (is_within(place, root_) && is_in_scope(place.lexically_relative(root_), filter_)) {
        TRY(add_returned(folder, tree.before, tree.after));
      } else if (tree.before != nullptr || !examine(place).value_or(std::nullopt)) {
        amendments_.keep(path, tree.before);
        trees.held_elsewhere.insert(target_of_ref(TRY(read_head(tree.before, job_))));
      }
    }
    return trees;
  }

  Result<Listing> linked_trees(const Entry& git) {
    const Listing listing = TRY(load_listing(&git, job_.store));
    return load_listing(find_entry(listing, "worktrees"), job_.store);
  }

  const fs::path& root_;
  Amendments& amendments_;
  const Job& job_;
  Filter filter_;
};

}  // namespace

Result<void> keep_later_git_work(const Difference& changes, const fs::path& root,
                                 Amendments& amendments, const Job& job) {
  return GitGoal(root, amendments, job).search(changes);
}

}  // namespace agents::tree
