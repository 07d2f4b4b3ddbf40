#include "tree/merge/folders.hpp"

#include <algorithm>

#include "base/descend.hpp"
#include "base/errors.hpp"
#include "tree/git/git.hpp"
#include "tree/merge/databases.hpp"
#include "tree/merge/files.hpp"
#include "tree/merge/links.hpp"
#include "tree/merge/repository.hpp"

namespace agents::tree {
namespace {

constexpr const char* kFolderIsGone = "its folder has been removed since";

// What the folder that holds a path means for it.
struct Around {
  bool is_gone = false;  // From ours, though both the base and theirs have it.
  bool is_in_repository = false;
  bool is_shared_repository = false;  // It is the top of one that has later work.
  bool is_record = false;             // It is, or lies in, one of that repository's records.
};

class FolderMerge {
 public:
  FolderMerge(const LinkMerge& links, const MergeRun& run) : links_(links), run_(run) {}

  Result<Outcome> merge(const Difference& change, const Entry* ours, Around around) {
    TRY(run_.job.context.check());
    const Sides sides = Sides::of(change, ours);
    if (sides.theirs != nullptr && !sides.theirs->is_captured()) return copy_of(ours);
    if (run_.has_base && change.before && change.before->kind == Entry::Kind::kExcluded) {
      return copy_of(ours);
    }
    if (ours != nullptr && !ours->is_captured()) return merge_uncaptured(change, sides);
    if (around.is_shared_repository) {
      if (is_shared_with_later_work(change)) return copy_of(ours);
      // Its files name each other.
      if (change.either().name == "reftable") return merge_file(sides, false, run_);
      around.is_shared_repository = false;
      around.is_record = is_record_of_git(change.either().name);
    }
    if (TRY(is_repository(sides.base, store())) || TRY(is_repository(sides.theirs, store()))) {
      around.is_in_repository = true;
      if (TRY(has_later_work(sides, run_))) return merge_repository(change, sides);
    }
    if (is_folder(sides.theirs) && !is_folder(ours)) return create_folder(change, sides, around);
    if (is_folder(sides.theirs)) return TRY(merge_folder(change, sides, around));
    if (is_folder(sides.base) && is_folder(ours)) return remove_folder(change, sides, around);
    return merge_leaf(sides, around);
  }

 private:
  ChunkStore& store() const { return run_.job.store; }

  // Without a base, the restore deals with it as in any rollback.
  Result<Outcome> merge_uncaptured(const Difference& change, const Sides& sides) {
    bool is_taken = run_.takes_any(change) || (!run_.has_base && is_folder(sides.theirs) &&
                                               run_.choice.may_name_inside(sides.path));
    if (!run_.merge.selection.tables.empty() &&
        (is_database(sides.base) || is_database(sides.theirs))) {
      is_taken = TRY(has_chosen_tables(sides, run_));
    }
    if (!is_taken) return *sides.ours;
    if (!run_.has_base) return copy_of(sides.theirs);
    run_.merge.refuse(
        sides.conflict("it cannot be saved first: " + sides.ours->why_not_captured()));
    return *sides.ours;
  }

  Result<Outcome> merge_leaf(const Sides& sides, const Around& around) {
    const Entry* ours = sides.ours;
    // The log of the stash is the only list of its entries.
    if (around.is_record && sides.any().name != "stash" &&
        !TRY(run_.same_data(sides.path, ours, sides.base))) {
      return copy_of(ours);
    }
    Outcome merged = TRY(merge_file(sides, !around.is_in_repository, run_));
    std::string reason;
    if (merged && sides.base == nullptr && around.is_gone) reason = kFolderIsGone;
    if (merged && ours != nullptr && merged->kind == ours->kind &&
        (!merged->same_content(*ours) || !merged->same_metadata(*ours)) &&
        links_.has_gained_a_name(sides.path)) {
      reason = "it has gained a hard link since";
    }
    if (reason.empty() || run_.merge.settle(sides.conflict(reason))) return merged;
    return copy_of(ours);
  }

  Result<Outcome> merge_repository(const Difference& change, const Sides& sides) {
    if (!run_.takes_any(change) || TRY(is_only_refreshed(change, run_.job)) ||
        TRY(run_.same_data(sides.path, sides.ours, sides.theirs))) {
      return copy_of(sides.ours);
    }
    if (!is_folder(sides.ours)) return run_.settle(sides, sides.what_happened());
    if (!is_folder(sides.base) || !is_folder(sides.theirs)) {
      run_.merge.refuse(sides.conflict("this repository holds later work"));
      return *sides.ours;
    }
    Entry merged =
        TRY(merge_folder(change, sides, {.is_in_repository = true, .is_shared_repository = true}));
    return TRY(merge_refs_and_objects(sides, std::move(merged), run_));
  }

  // Both ours and theirs are folders.
  Result<Entry> merge_folder(const Difference& change, const Sides& sides, const Around& around) {
    Entry folder = *sides.ours;
    if (!change.only_leads_on() && run_.takes(sides)) {
      if (is_folder(sides.base)) {
        merge_metadata(sides, folder, run_);
      } else if (run_.merge.resumes || (folder.permissions.mode != sides.theirs->permissions.mode &&
                                        run_.merge.settle(sides.conflict(
                                            "it has been created since, with another mode")))) {
        folder = *sides.theirs;
      }
    }
    if (run_.merge.resumes &&
        sides.ours->permissions.mode == (sides.theirs->permissions.mode | S_IRWXU)) {
      folder.permissions.mode = sides.theirs->permissions.mode;  // The restore had opened it up.
    }
    TRY(save_listing(TRY(merge_children(change, sides.ours, around)), folder, store()));
    return folder;
  }

  // Theirs is a folder, and ours is none.
  Result<Outcome> create_folder(const Difference& change, const Sides& sides, Around around) {
    const bool was_there = is_folder(sides.base);
    const bool is_orphan = std::exchange(around.is_gone, was_there && !run_.merge.resumes);
    const Listing listing = TRY(merge_children(change, nullptr, around));
    const bool changes_itself =
        run_.takes(sides) &&
        (!was_there || sides.base->permissions.mode != sides.theirs->permissions.mode);
    if (listing.empty() && !changes_itself) return copy_of(sides.ours);
    Entry folder = *sides.theirs;
    TRY(save_listing(listing, folder, store()));
    if (was_there && !listing.empty() && around.is_gone) return folder;  // Its files have won.

    std::string reason;
    if (is_orphan) reason = kFolderIsGone;
    if (!TRY(run_.same_substance(sides.path, sides.ours, sides.base))) {
      if (sides.ours != nullptr || !run_.merge.resumes) reason = sides.what_happened();
    } else if (sides.ours != nullptr && !changes_itself) {
      reason = "it is in the way, and was not chosen";
    }
    if (reason.empty() || run_.merge.settle(sides.conflict(reason))) return folder;
    return copy_of(sides.ours);
  }

  // The base and ours are folders, and theirs is none. What ours has gained keeps it there.
  Result<Outcome> remove_folder(const Difference& change, const Sides& sides,
                                const Around& around) {
    const Listing listing = TRY(merge_children(change, sides.ours, around));
    Entry folder = *sides.ours;
    TRY(save_listing(listing, folder, store()));
    if (!run_.takes(sides)) return folder;
    if (!listing.empty()) {
      if (sides.theirs != nullptr) run_.merge.refuse(sides.conflict("it holds files that stay"));
      return folder;
    }
    const bool goes = run_.merge.resumes ||
                      folder.permissions.mode == sides.base->permissions.mode ||
                      run_.merge.settle(sides.conflict("its mode has changed since"));
    return goes ? copy_of(sides.theirs) : folder;
  }

  Result<Listing> merge_children(const Difference& change, const Entry* folder, Around around) {
    around.is_in_repository |= !change.path.empty() && change.either().name == ".git";
    Listing listing = TRY(load_listing(folder, store()));
    auto outcomes = TRY(merge_plain_databases(change, listing, run_));
    for (const Difference& child : change.children) {
      const std::string& name = child.either().name;
      if (outcomes.contains(name)) continue;
      Outcome merged =
          TRY(descend([&] { return merge(child, find_entry(listing, name), around); }));
      outcomes[name] = std::move(merged);
    }
    std::erase_if(listing, [&](const Entry& entry) {
      return outcomes.contains(entry.name) || (run_.merge.resumes && is_staged_name(entry.name));
    });
    for (auto& [name, outcome] : outcomes) {
      if (outcome) listing.push_back(std::move(*outcome));
    }
    std::ranges::sort(listing, {}, &Entry::name);
    return listing;
  }

  const LinkMerge& links_;
  const MergeRun& run_;
};

}  // namespace

Result<Tree> merge_patch(const Tree& base, const Tree& ours, const Tree& theirs,
                         const MergeRun& run) {
  const auto changes = TRY(find_difference(base, theirs, run.job));
  if (!changes) return ours;
  const LinkMerge links({&base, &ours, &theirs});
  // A stamp is sound only as of the scan that took it.
  Tree merged{.root = TRY(FolderMerge(links, run).merge(*changes, ours.top(), {})),
              .scanned_ns = std::min(ours.scanned_ns, theirs.scanned_ns)};
  merged.hard_links = TRY(links.links_of(merged, run));
  return merged;
}

}  // namespace agents::tree
