#include "tree/merge.hpp"

#include <algorithm>
#include <set>

#include "base/descend.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "tree/databases.hpp"
#include "tree/git/git.hpp"
#include "tree/graft.hpp"
#include "tree/hard_links.hpp"

namespace agents::tree {
namespace {

using Outcome = std::optional<Entry>;

Outcome copy_of(const Entry* entry) {
  return entry == nullptr ? std::nullopt : Outcome(*entry);
}

bool changes_mode(const Difference& change) {
  return !change.same_kind() || change.before->permissions.mode != change.after->permissions.mode;
}

// Leaves aside owners, attributes and holes. The base is the clone as it was made, which may have
// been unable to hold those of the original.
bool changes_substance(const Difference& change) {
  return changes_mode(change) ||
         (!is_folder(change.after.get()) && !change.before->same_content(*change.after));
}

bool only_removes(const Difference& changes) {
  return std::ranges::none_of(flatten(changes), [](const Difference* change) {
    return change->after && changes_substance(*change);
  });
}

// Of one property. False if both have changed it, in different ways.
template <class T>
bool merge_value(const T& base, const T& theirs, T& ours) {
  if (ours == base) ours = theirs;
  return ours == theirs || theirs == base;
}

// Gives `merged`, the clone's entry, what only the original has changed of these.
bool merge_metadata(const Entry& base, const Entry& present, Entry& merged) {
  if (!base.attributes) merged.attributes = std::nullopt;
  if (merged.same_content(present) && (!base.holes || merged.holes == base.holes)) {
    merged.holes = present.holes;
  }
  return merge_value(base.permissions.mode, present.permissions.mode, merged.permissions.mode) &&
         merge_value(base.permissions.owner, present.permissions.owner, merged.permissions.owner) &&
         merge_value(base.permissions.group, present.permissions.group, merged.permissions.group) &&
         merge_value(base.attributes, present.attributes, merged.attributes);
}

const Difference* child_at(const Difference& folder, const std::string& path) {
  const auto found = std::ranges::lower_bound(folder.children, path, {}, &Difference::path);
  return found != folder.children.end() && found->path == path ? &*found : nullptr;
}

// In both, `ours` is the clone's change of a path, and `theirs` the original's.
class Merger {
 public:
  explicit Merger(const Job& job) : job_(job) {}

  Result<Outcome> merge(const Difference& ours, const Difference* theirs, const Entry* present) {
    TRY(job_.context.check());
    const Entry* goal = ours.after.get();
    if (goal != nullptr && !goal->is_captured()) return copy_of(present);
    if (present != nullptr && !present->is_captured()) return conflict(ours, present);
    if (goal == nullptr) {
      return present == nullptr || theirs == nullptr || only_removes(*theirs)
                 ? Outcome()
                 : conflict(ours, present);
    }
    if (present != nullptr && is_folder(goal) && is_folder(present))
      return merge_folder(ours, theirs, *present);
    const bool agree = present != nullptr && present->same_content(*goal) &&
                       present->permissions.mode == goal->permissions.mode;
    if (!agree && theirs != nullptr && (changes_substance(*theirs) || !only_removes(*theirs))) {
      return conflict(ours, present);
    }
    if (!ours.same_kind() || present == nullptr) return agree ? *present : *goal;
    Entry merged = *goal;
    return merge_metadata(*ours.before, *present, merged) ? Outcome(merged)
                                                          : conflict(ours, present);
  }

  // A file that the clone has changed under one name has the names that it has there.
  std::optional<HardLinks> merge_links(const Tree& clone, const Difference& ours,
                                       const Tree& original,
                                       const std::optional<Difference>& theirs) {
    if (!clone.hard_links || !original.hard_links) return std::nullopt;
    std::set<std::string_view> changed;
    for (const Difference* change : flatten(ours)) changed.insert(change->path);
    std::set<std::string_view> rivals;
    for (const Difference* change : flatten(theirs)) {
      if (change->relinked || changes_substance(*change)) rivals.insert(change->path);
    }
    const auto is_untouched = [&](const std::vector<std::string>& names) {
      return std::ranges::none_of(names,
                                  [&](const std::string& name) { return changed.contains(name); });
    };
    HardLinks taken = *clone.hard_links;
    std::erase_if(taken, is_untouched);
    for (const auto& names : combined(taken, *original.hard_links)) {
      if (is_untouched(names)) continue;
      for (const std::string& name : names) {
        if (rivals.contains(name) && !changed.contains(name)) conflicts_.push_back(name);
      }
    }
    const LinkIndex index(taken);
    return combined(restricted(*original.hard_links,
                               [&](const std::string& name) {
                                 return !changed.contains(name) && index.names_of(name).empty();
                               }),
                    taken);
  }

  std::vector<std::string> take_conflicts() { return std::move(conflicts_); }

 private:
  Result<Outcome> merge_folder(const Difference& ours, const Difference* theirs, Entry folder) {
    if (theirs != nullptr && is_git_folder(ours)) {
      if (TRY(is_only_refreshed(ours, job_))) return folder;
      if (TRY(is_only_refreshed(*theirs, job_))) theirs = nullptr;
    }
    Entry merged = *ours.after;
    if (ours.same_kind() ? !merge_metadata(*ours.before, folder, merged)
                         : merged.permissions.mode != folder.permissions.mode) {
      return conflict(ours, &folder);
    }
    if (ours.same_kind()) {
      folder.permissions = merged.permissions;
      folder.attributes = merged.attributes;
    }
    const Listing present = TRY(load_listing(&folder, job_.store));
    Listing listing = present;
    for (const Difference& child : ours.children) {
      const std::string& name = child.either().name;
      const Difference* rival = theirs == nullptr ? nullptr : child_at(*theirs, child.path);
      set_entry(listing, name,
                TRY(descend([&] { return merge(child, rival, find_entry(present, name)); })));
    }
    TRY(save_listing(listing, folder, job_.store));
    return folder;
  }

  Outcome conflict(const Difference& ours, const Entry* present) {
    conflicts_.push_back(ours.path);
    return copy_of(present);
  }

  const Job& job_;
  std::vector<std::string> conflicts_;
};

}  // namespace

Result<MergedState> merge_trees(const Manifest& base, const Manifest& original,
                                const Manifest& clone, const Job& job) {
  const Tree start = TRY(load_tree(base, job.store));
  const Tree changed = TRY(load_tree(clone, job.store));
  if (const auto held = changed.root && !clone.not_covered.empty()
                            ? TRY(find_in_use(*changed.root, "", job.store))
                            : std::nullopt) {
    return fail(ErrorCode::kBusy, quote(*held) + " in the sandbox is " + std::string(kInUse), {},
                "close it there, then try again");
  }
  const auto ours = TRY(find_difference(start, changed, job));
  if (!ours) return MergedState{.state = original};
  const Tree present = TRY(load_tree(original, job.store));
  const auto theirs = TRY(find_difference(start, present, job));
  Merger merger(job);
  Tree tree{.root = TRY(merger.merge(*ours, theirs ? &*theirs : nullptr, present.top())),
            .scanned_ns = std::min(present.scanned_ns, changed.scanned_ns)};
  tree.hard_links = merger.merge_links(changed, *ours, present, theirs);
  return MergedState{.state = TRY(save_tree(tree, job.store)),
                     .conflicts = merger.take_conflicts()};
}

}  // namespace agents::tree
