#include "tree/merge/merge.hpp"

#include "base/errors.hpp"
#include "tree/databases.hpp"
#include "tree/hard_links.hpp"
#include "tree/merge/databases.hpp"
#include "tree/merge/folders.hpp"
#include "tree/merge/search.hpp"

namespace agents::tree {
namespace {

Result<Manifest> merge_one(const Patch& patch, const Manifest& ours, MergeRun run) {
  ChunkStore& store = run.job.store;
  run.has_base = patch.base.has_value();
  const Manifest& start = patch.base ? *patch.base : ours;
  const Tree base = TRY(load_tree(start, store));
  const Tree present = TRY(load_tree(ours, store));
  const Tree theirs = TRY(load_tree(patch.theirs, store));
  if (run.has_base && !patch.theirs.not_covered.empty()) {
    TRY(note_databases_in_use(base, theirs, run));
  }
  // A root that comes or goes is a folder like any other.
  if (base.root && present.root && theirs.root) {
    if (auto whole = run.merge.decide_whole(patch, ours)) return std::move(*whole);
  }
  const Tree merged = TRY(merge_patch(base, present, theirs, run));
  if (!run.merge.selection.empty()) {
    for (const Tree* state : {&present, &theirs, &base}) TRY(note_what_is_named(*state, run));
  }
  if (merged.root == present.root && merged.hard_links == present.hard_links) return ours;
  Manifest result = TRY(save_tree(merged, store));
  result.not_covered = ours.not_covered;
  return result;
}

}  // namespace

Choice choice_of(const Merge& merge, const Root& root) {
  return {merge.selection, merge.volatiles, root.path, root.alias};
}

Result<Manifest> merge_trees(const Manifest& ours, Merge& merge, const Root& root, const Job& job,
                             const std::set<std::string>& merged_databases) {
  const Choice choice = choice_of(merge, root);
  Manifest result = ours;
  for (const Patch& patch : merge.patches) {
    result = TRY(merge_one(patch, result, {merge, choice, root, merged_databases, job}));
  }
  return result;
}

Result<Manifest> with_changes_at(std::vector<std::string> paths, const Manifest& before,
                                 const Manifest& after, const Job& job) {
  const Tree then = TRY(load_tree(before, job.store));
  const Tree now = TRY(load_tree(after, job.store));
  const LinkIndex links(now.hard_links);
  for (const std::string& path : std::vector(paths)) {
    std::ranges::copy(links.names_of(path), std::back_inserter(paths));
    if (const auto owner = owner_of_sidecar(path)) {
      const Outcome entry = TRY(entry_at(then, *owner, job.store));
      if (entry && is_database(&*entry)) paths.emplace_back(*owner);
    }
  }
  Merge merge;
  const Choice choice = Choice::exactly(paths);
  const Root nowhere;
  const std::set<std::string> none;
  const Tree changed =
      TRY(merge_patch(then, then, now, {merge, choice, nowhere, none, job, false}));
  if (!merge.conflicts.empty()) return after;  // Others have changed the folders on the way.
  Manifest result = TRY(save_tree(changed, job.store));
  result.not_covered = after.not_covered;
  return result;
}

}  // namespace agents::tree
