#include "tree/merge/files.hpp"

#include "base/errors.hpp"
#include "tree/merge/databases.hpp"
#include "tree/merge/text.hpp"

namespace agents::tree {
namespace {

// Of one property, which is ours at first. False, and theirs, if both have changed it differently.
template <class T>
bool merge_value(const T& base, const T& theirs, T& value) {
  if (theirs == base) return true;
  const bool agree = value == base || value == theirs;
  value = theirs;
  return agree;
}

// An ACL repeats the mode, so the two cannot come from different sides.
bool splits_acl_from_mode(const Sides& sides, const Entry& merged) {
  if (!merged.attributes || !merged.attributes->contains(std::string(kAccessAcl))) return false;
  const auto is_from = [&](const Entry* side) {
    return side->permissions.mode == merged.permissions.mode &&
           side->attributes == merged.attributes;
  };
  return !is_from(sides.ours) && !is_from(sides.theirs);
}

// A stamp vouches for all of its entry, so a made-up entry has none.
void set_metadata_of(const Entry& model, Entry& entry) {
  if (entry.permissions == model.permissions && entry.attributes == model.attributes) return;
  entry.permissions = model.permissions;
  entry.attributes = model.attributes;
  entry.stamp = {.modified_ns = entry.stamp.modified_ns};
}

bool is_of_one_kind(const Sides& sides) {
  const auto is_like_ours = [&](const Entry* side) {
    return side != nullptr && side->kind == sides.ours->kind &&
           (side->kind != Entry::Kind::kDatabase ||
            side->engine_name() == sides.ours->engine_name());
  };
  return sides.ours != nullptr && !is_folder(sides.ours) && is_like_ours(sides.base) &&
         is_like_ours(sides.theirs);
}

// A restore removes some things before it writes them, and a half-written database is plain bytes.
bool is_half_restored(const Sides& sides) {
  return sides.ours == nullptr ||
         (is_database(sides.theirs) && sides.ours->kind == Entry::Kind::kFile);
}

Result<Outcome> merge_whole(const Sides& sides, const MergeRun& run) {
  const auto& [path, base, ours, theirs] = sides;
  if (TRY(run.same_substance(path, base, theirs))) return copy_of(ours);
  if (run.merge.resumes && (is_half_restored(sides) || TRY(run.same_data(path, ours, theirs)))) {
    return copy_of(theirs);
  }
  if (TRY(run.same_substance(path, ours, theirs))) return copy_of(ours);
  if (TRY(run.same_substance(path, ours, base))) return copy_of(theirs);
  return run.settle(sides, sides.what_happened());
}

// Nothing if ours has won a conflict.
Result<Outcome> merge_data(const Sides& sides, bool by_line, const MergeRun& run) {
  const auto& [path, base, ours, theirs] = sides;
  if (TRY(run.same_data(path, base, theirs)) || TRY(run.same_data(path, ours, theirs))) {
    const bool takes_holes =
        ours->same_content(*theirs) && base->holes && theirs->holes && base->holes != theirs->holes;
    return takes_holes ? *theirs : *ours;
  }
  if (TRY(run.same_data(path, ours, base))) return *theirs;
  return merge_content({base, ours, theirs}, by_line && ours->kind == Entry::Kind::kFile,
                       sides.conflict(sides.what_happened()), run.merge, run.job);
}

Result<Outcome> merge_database_file(const Sides& sides, const MergeRun& run) {
  if (!run.choice.may_take_tables_of(sides.name())) return *sides.ours;
  Entry merged = TRY(merge_tables(sides, run));
  if (run.merge.selection.tables.empty()) merge_metadata(sides, merged, run);
  return merged;
}

}  // namespace

bool merge_metadata(const Sides& sides, Entry& merged, const MergeRun& run) {
  const Permissions& base = sides.base->permissions;
  const Permissions& theirs = sides.theirs->permissions;
  Entry model = *sides.ours;
  std::string clash;
  if (sides.base->attributes && sides.theirs->attributes &&
      !merge_value(sides.base->attributes, sides.theirs->attributes, model.attributes) &&
      sides.ours->attributes) {
    clash = "attributes have";
  }
  if (!merge_value(base.group, theirs.group, model.permissions.group)) clash = "group has";
  if (!merge_value(base.owner, theirs.owner, model.permissions.owner)) clash = "owner has";
  if (!merge_value(base.mode, theirs.mode, model.permissions.mode)) clash = "mode has";
  if (splits_acl_from_mode(sides, model)) {
    clash = "mode or ACL has";
    model.permissions.mode = theirs.mode;
    model.attributes = sides.theirs->attributes;
  }
  const bool is_merged = clash.empty() || run.merge.resumes ||
                         run.merge.settle(sides.conflict("its " + clash + " changed since"));
  set_metadata_of(is_merged ? model : *sides.ours, merged);
  return is_merged;
}

Result<Outcome> merge_file(const Sides& sides, bool by_line, const MergeRun& run) {
  if (is_of_one_kind(sides) && is_database(sides.ours)) return merge_database_file(sides, run);
  if (!run.merge.selection.tables.empty() &&
      (is_database(sides.base) || is_database(sides.theirs))) {
    if (TRY(has_chosen_tables(sides, run))) {
      run.merge.block(sides.conflict("this database can only return or go as a whole"));
    }
    return copy_of(sides.ours);
  }
  if (!run.takes(sides)) return copy_of(sides.ours);
  if (!run.has_base) return copy_of(sides.theirs);
  if (!is_of_one_kind(sides)) return merge_whole(sides, run);

  Entry metadata = *sides.ours;
  if (!merge_metadata(sides, metadata, run)) return *sides.ours;
  Outcome merged = TRY(merge_data(sides, by_line, run));
  if (!merged) return *sides.ours;
  set_metadata_of(metadata, *merged);
  return merged;
}

}  // namespace agents::tree
