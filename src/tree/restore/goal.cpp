#include "tree/restore/goal.hpp"

#include <map>

#include "base/descend.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "store/reachability.hpp"
#include "tree/compare/difference.hpp"
#include "tree/content.hpp"
#include "tree/git/goal.hpp"
#include "tree/hard_links.hpp"
#include "tree/restore/amendments.hpp"

namespace agents::tree {
namespace {

class DamageSearch {
 public:
  DamageSearch(Amendments& amendments, const Job& job)
      : amendments_(amendments), job_(job), filter_(job.scope) {}

  Result<void> visit(const Entry* present, const Entry& wanted, const std::string& path) {
    if (!wanted.is_captured()) return {};
    if (present != nullptr && TRY(have_same_bytes(*present, wanted, job_))) return {};
    auto sound = is_folder(&wanted) ? visit_folder(present, wanted, path) : check(wanted);
    if (sound || sound.error().code != ErrorCode::kDamaged) return sound;
    amendments_.keep(path, present);
    amendments_.warn(quote(path.empty() ? wanted.name : path) +
                     " was not restored: its stored copy is damaged");
    return {};
  }

 private:
  Result<void> visit_folder(const Entry* present, const Entry& wanted, const std::string& path) {
    const Listing found = TRY(load_listing(present, job_.store));
    for (const Entry& child : TRY(load_listing(&wanted, job_.store))) {
      const std::string below = child_path(path, child.name);
      if (filter_.leaves_out(below, is_folder(&child))) continue;
      TRY(descend([&] { return visit(find_entry(found, child.name), child, below); }));
    }
    return {};
  }

  Result<void> check(const Entry& wanted) {
    Node content;
    add_link(wanted, content);
    return store::check_links(content, job_);
  }

  Amendments& amendments_;
  const Job& job_;
  Filter filter_;
};

// A target that does not know its hard links keeps those of the present, as far as it has the same
// under their names.
HardLinks links_that_can_stay(const HardLinks& present, const std::optional<Difference>& changes) {
  std::map<std::string_view, const Difference*> changed;
  for (const Difference* change : flatten(changes)) changed[change->path] = change;
  HardLinks links;
  for (const auto& names : present) {
    std::map<std::pair<Digest, std::uint32_t>, std::vector<std::string>> alike;
    for (const std::string& name : names) {
      const auto found = changed.find(name);
      if (found == changed.end()) {
        alike[{}].push_back(name);
      } else if (const Difference& change = *found->second; change.same_kind()) {
        alike[{change.after->state, change.after->permissions.mode}].push_back(name);
      }
    }
    for (auto& [content, some] : alike) links.push_back(std::move(some));
  }
  return combined(std::move(links), {});
}

void spare_databases_in_use(const Difference& changes, Amendments& amendments) {
  for (const Difference* change : flatten(changes)) {
    if (!change->before || !change->before->is_in_use()) continue;
    if (!change->after || !change->after->is_captured()) continue;
    amendments.keep(change->path, change->before.get());
    amendments.warn(quote(change->path) + " was not restored: it is " + std::string(kInUse) +
                    "; close it there, and repeat the rollback");
  }
}

Result<Goal> find_goal(const Tree& present, Tree target, const fs::path& root, const Job& job) {
  Goal goal{.tree = std::move(target)};
  if (job.scope.skip_damaged && goal.tree.root) {
    Amendments spared;
    TRY(DamageSearch(spared, job).visit(present.top(), *goal.tree.root, ""));
    TRY(spared.apply(goal.tree, goal.warnings, present, job.store));
  }
  const auto changes = TRY(find_difference(present, goal.tree, job));
  if (!changes) return goal;
  if (!goal.tree.hard_links && present.hard_links) {
    goal.tree.hard_links = links_that_can_stay(*present.hard_links, changes);
  }
  Amendments amendments;
  spare_databases_in_use(*changes, amendments);
  if (!job.scope.exact_git) TRY(keep_later_git_work(*changes, root, amendments, job));
  TRY(amendments.apply(goal.tree, goal.warnings, present, job.store));
  return goal;
}

}  // namespace

Result<Goal> goal_of(const Tree& present, Tree target, const fs::path& root, const Job& job) {
  return find_goal(present, std::move(target), root, job).map_error(with_hint_to_skip);
}

Error with_hint_to_skip(Error error) {
  if (error.code != ErrorCode::kDamaged) return error;
  advise(error, next_step(Action::kSkipDamaged,
                          "to restore the rest, use agents rollback with --skip-damaged") +
                    advice_of(error));
  return error;
}

}  // namespace agents::tree
