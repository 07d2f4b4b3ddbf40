#include "tree/merge/repository.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/three.hpp"
#include "tree/databases.hpp"
#include "tree/git/git.hpp"
#include "tree/git/refs.hpp"

namespace agents::tree {
namespace {

bool holds_objects(std::string_view name) {
  return name == "objects" || name == "lfs";
}

// The scope's patterns are for whole paths, and these are relative to the two entries.
Result<std::optional<Difference>> difference_below(const Entry* before, const Entry* after,
                                                   const Job& job) {
  return find_difference({.root = copy_of(before)}, {.root = copy_of(after)}, unscoped(job));
}

std::optional<Value> value_of_ref(const Refs& refs, const std::string& name) {
  const auto found = refs.find(name);
  return found == refs.end() ? std::nullopt : std::optional<Value>(found->second);
}

// `needed` is a branch that cannot go, if any.
Refs merge_refs(const std::string& folder, const Three<Refs>& refs, const std::string& needed,
                const MergeRun& run) {
  const auto conflict_over = [&](const std::string& name, std::string reason) {
    return Conflict{.kind = Conflict::Kind::kFile,
                    .object = child_path(folder, name),
                    .base = value_of_ref(refs.base, name),
                    .ours = value_of_ref(refs.ours, name),
                    .theirs = value_of_ref(refs.theirs, name),
                    .reason = std::move(reason)};
  };
  const auto theirs_wins = [&](const std::string& name) {
    Conflict ref = conflict_over(name, "this ref has changed since");
    return ref.theirs != ref.base && ref.theirs != ref.ours &&
           run.choice.takes_file(ref.object, false) &&
           (ref.ours == ref.base || run.merge.settle(std::move(ref)));
  };
  Refs merged = refs.ours;
  for (const auto& [name, value] : refs.base) {
    if (refs.theirs.contains(name) || !theirs_wins(name)) continue;
    if (name == needed) {
      run.merge.refuse(conflict_over(name, "the branch is to go, but is checked out"));
    } else {
      merged.erase(name);
    }
  }
  for (const auto& [name, value] : refs.theirs) {
    if (!theirs_wins(name)) continue;
    if (const auto others = in_the_way_of(name, merged); !others.empty()) {
      run.merge.refuse(conflict_over(name, "the ref " + quote(others.front()) + " is in its way"));
    } else {
      merged[name] = value;
    }
  }
  return merged;
}

// The value of HEAD in the result. Later commits on its branch count as a change of it.
Result<std::string> merge_head(const Sides& repository, const Entry& merged,
                               const Three<Refs>& refs, const MergeRun& run) {
  const std::string ours = TRY(read_head(repository.ours, run.job));
  const std::string incoming = TRY(read_head(&merged, run.job));
  const std::string branch = target_of_ref(ours);
  const bool is_free = incoming == ours || ours != TRY(read_head(repository.base, run.job)) ||
                       value_of_ref(refs.ours, branch) == value_of_ref(refs.base, branch);
  const bool switches = is_free || run.merge.settle({.kind = Conflict::Kind::kFile,
                                                     .object = child_path(repository.path, "HEAD"),
                                                     .base = ours,
                                                     .ours = ours,
                                                     .theirs = incoming,
                                                     .reason = "its branch has changed since"});
  return switches ? incoming : ours;
}

// Those that the base has too: `git gc` may have dropped them since.
Result<void> add_missing_objects(const Sides& objects, Amendments& amendments, const Job& job) {
  const auto differences = TRY(difference_below(objects.ours, objects.theirs, job));
  for (const Difference* change : flatten(differences)) {
    if (change->before || change->path.empty() || is_folder(change->after.get())) continue;
    const bool is_no_object = std::ranges::any_of(split(change->path, '/'), [](auto name) {
      return is_git_lock(name) || is_cache_of_objects(name);
    });
    if (!is_no_object) amendments.set(child_path(objects.path, change->path), *change->after);
  }
  return {};
}

}  // namespace

Result<bool> has_later_work(const Sides& repository, const MergeRun& run) {
  const auto differences = TRY(difference_below(repository.base, repository.ours, run.job));
  const Tree theirs{.root = copy_of(repository.theirs)};
  for (const Difference* change : flatten(differences)) {
    const Entry* ours = change->after.get();
    if (is_folder(ours) && (is_folder(change->before.get()) || run.merge.resumes)) continue;
    const std::string path = child_path(repository.path, change->path);
    if (TRY(run.same_data(path, change->before.get(), ours))) continue;
    if (!run.merge.resumes) return true;
    if (is_staged_name(change->either().name)) continue;
    const Outcome goal = TRY(entry_at(theirs, change->path, run.job.store));
    if (!TRY(run.same_data(path, ours, goal ? &*goal : nullptr))) return true;
  }
  return false;
}

bool is_shared_with_later_work(const Difference& change) {
  const std::string& name = change.either().name;
  // A later index may be built on a shared one.
  return holds_objects(name) || name == "refs" || name == "packed-refs" || is_git_lock(name) ||
         (name.starts_with("sharedindex.") && !change.after);
}

bool is_record_of_git(std::string_view name) {
  return name == "logs" || name == "COMMIT_EDITMSG" || name == "FETCH_HEAD" || name == "ORIG_HEAD";
}

Result<Entry> merge_refs_and_objects(const Sides& repository, Entry merged, const MergeRun& run) {
  const Job& job = run.job;
  RefStore present = TRY(read_refs(repository.ours, job));
  present.locks.clear();  // They are a running git's.
  Three<Refs> refs{.ours = present.refs};
  refs.base = TRY(read_refs(repository.base, job)).refs;
  refs.theirs = TRY(read_refs(repository.theirs, job)).refs;
  const std::string head = TRY(merge_head(repository, merged, refs, run));
  // In theirs, the branch may be waiting for its first commit.
  const bool is_as_theirs = head == TRY(read_head(repository.theirs, job));
  const Refs goal = merge_refs(repository.path, refs, is_as_theirs ? "" : target_of_ref(head), run);

  Amendments amendments;
  const std::string top;
  const GitFolder folder{top, merged, amendments, job};
  if (head != TRY(read_head(&merged, job))) TRY(folder.write("HEAD", head + "\n"));
  if (goal != refs.ours) TRY(folder.write_refs(present, goal));
  const bool has_changed = goal != refs.ours || merged.state != repository.ours->state;
  const Listing ours = TRY(load_listing(repository.ours, job.store));
  for (const Entry& theirs : TRY(load_listing(repository.theirs, job.store))) {
    if (holds_objects(theirs.name) &&
        (has_changed || run.choice.takes_file(child_path(repository.path, theirs.name), true))) {
      TRY(add_missing_objects({theirs.name, nullptr, find_entry(ours, theirs.name), &theirs},
                              amendments, job));
    }
  }
  Tree tree{.root = std::move(merged)};
  std::vector<std::string> warnings;
  TRY(amendments.apply(tree, warnings, {}, job.store));
  return std::move(*tree.root);
}

}  // namespace agents::tree
