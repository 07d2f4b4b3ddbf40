#include "handlers/s3/merge.hpp"

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "base/three.hpp"
#include "tree/choice.hpp"
#include "tree/merge/text.hpp"

namespace agents::s3 {
namespace {

using Versions = Three<const Object*>;  // Of one key. Null is absent.

std::string_view path_of_key(std::string_view key) {
  return key.substr(0, key.size() - (key.ends_with('/') ? 1 : 0));
}

bool takes_key(const tree::Choice& choice, const std::string& key) {
  return choice.takes_file(path_of_key(key), key.ends_with('/'));
}

std::optional<Value> summary_of(const Object* object) {
  if (object == nullptr) return std::nullopt;
  return "an object of " + human_size(object->size);
}

std::optional<Object> copy_of(const Object* object) {
  return object == nullptr ? std::nullopt : std::optional(*object);
}

// A sandbox's bucket may encrypt in another way, which must not reach the original.
void encrypt_like(const Object* replaced, Object& object) {
  const auto is_encryption = [](const auto& header) {
    return header.first.starts_with("x-amz-server-side-encryption");
  };
  std::erase_if(object.extras, is_encryption);
  object.stamp.clear();
  if (replaced == nullptr) return;
  for (const auto& header : replaced->extras) {
    if (is_encryption(header)) object.extras.insert(header);
  }
}

// They are no conflict, as the store's own rules change them. A later change stays.
void merge_extras(const Versions& versions, Object& object) {
  const auto [base, ours, theirs] = versions;
  if (base == nullptr || ours == nullptr || theirs == nullptr || is_same(&object, ours)) return;
  const Headers& extras = ours->extras == base->extras ? theirs->extras : ours->extras;
  if (extras != object.extras) object.stamp.clear();
  object.extras = extras;
}

class BucketMerge {
 public:
  BucketMerge(const Three<const Snapshot*>& states, bool has_base, Merge& merge, const Job& job)
      : states_(states),
        has_base_(has_base),
        choice_(merge.selection, merge.volatiles),
        merge_(merge),
        job_(job) {}

  Result<Objects> run() {
    note_what_is_named();
    Objects merged;
    std::set<std::string_view> changed;
    for (const auto& pair : differences(objects(Role::kBase), objects(Role::kTheirs), job_.scope)) {
      TRY(job_.context.check());
      const std::string& key = pair.either().key;
      const Versions versions{pair.before, find_key(objects(Role::kOurs), key), pair.after};
      if (!takes_key(choice_, key) || is_same(versions.ours, versions.theirs)) continue;
      changed.insert(key);
      auto object = TRY(merge_object(key, versions));
      if (!object) continue;
      merge_extras(versions, *object);
      if (states_.theirs->is_of_clone && !states_.ours->is_of_clone) {
        encrypt_like(versions.ours, *object);
      }
      merged.push_back(std::move(*object));
    }
    return with_objects_of(merged, objects(Role::kOurs),
                           [&](const std::string& key) { return changed.contains(key); });
  }

 private:
  const Objects& objects(Role role) const { return states_[role]->objects; }

  void note_what_is_named() {
    if (merge_.selection.paths.empty()) return;
    for (const std::string& typed : choice_.paths_naming("", true)) merge_.found.insert(typed);
    for (const Role role : kRoles) {
      for (const Object& object : objects(role)) {
        std::ignore = tree::any_part_of(path_of_key(object.key), [&](std::string_view part) {
          for (std::string& typed : choice_.paths_naming(part, part.size() < object.key.size())) {
            merge_.found.insert(std::move(typed));
          }
          return false;
        });
      }
    }
  }

  static Conflict conflict(const std::string& key, const Versions& versions, std::string reason) {
    return {.kind = Conflict::Kind::kFile,
            .object = std::string(path_of_key(key)),
            .base = summary_of(versions.base),
            .ours = summary_of(versions.ours),
            .theirs = summary_of(versions.theirs),
            .reason = std::move(reason)};
  }

  // Some stores hide the folder "a/" behind an object "a".
  bool collides_with_later_key(const std::string& key) const {
    const auto is_later = [&](const Object& object) {
      return find_key(objects(Role::kBase), object.key) == nullptr &&
             find_key(objects(Role::kTheirs), object.key) == nullptr;
    };
    const Objects& ours = objects(Role::kOurs);
    for (auto below = std::ranges::lower_bound(ours, key + "/", {}, &Object::key);
         below != ours.end() && below->key.starts_with(key + "/"); ++below) {
      if (is_later(*below)) return true;
    }
    return tree::any_part_of(key, [&](std::string_view part) {
      const Object* above = part.empty() ? nullptr : find_key(ours, part);
      return above != nullptr && is_later(*above);
    });
  }

  Result<std::optional<Object>> merge_object(const std::string& key, const Versions& versions) {
    const auto [base, ours, theirs] = versions;
    if (!has_base_) return copy_of(theirs);
    for (const Object* object : {ours, theirs}) {
      if (object == nullptr || object->is_captured()) continue;
      merge_.refuse(conflict(key, versions, "it is " + object->omission));
      return copy_of(ours);
    }
    std::string reason = "it has changed since";
    if (is_same(ours, base)) {
      if (ours != nullptr || !collides_with_later_key(key)) return copy_of(theirs);
      reason = "a later key would make one name both an object and a folder";
    } else if (ours == nullptr) {
      reason = "it has been removed since";
    } else if (base == nullptr) {
      reason = "it has been created since";
    } else if (theirs != nullptr && base->is_captured()) {
      return TRY(merge_parts(key, versions));
    }
    return copy_of(merge_.settle(conflict(key, versions, reason)) ? theirs : ours);
  }

  Result<Object> merge_parts(const std::string& key, const Versions& versions) {
    const auto [base, ours, theirs] = versions;
    Object merged = *ours;
    merged.stamp.clear();
    bool clashes = false;
    if (!base->has_metadata_of(*theirs)) {
      clashes = !ours->has_metadata_of(*base) && !ours->has_metadata_of(*theirs);
      merged.metadata = theirs->metadata;
    }
    if (!base->has_tags_of(*theirs)) {
      clashes = clashes || (!ours->has_tags_of(*base) && !ours->has_tags_of(*theirs));
      merged.tags = theirs->tags;
    }
    if (clashes &&
        !merge_.settle(conflict(key, versions, "its metadata or tags have changed since"))) {
      return *ours;
    }
    if (theirs->content == base->content || theirs->content == ours->content) return merged;
    const Three<tree::Entry> files{as_file(*base), as_file(*ours), as_file(*theirs)};
    std::optional<tree::Entry> file = files.theirs;
    if (ours->content != base->content) {
      file =
          TRY(tree::merge_content({&files.base, &files.ours, &files.theirs}, true,
                                  conflict(key, versions, "it has changed since"), merge_, job_));
    }
    if (!file) return *ours;
    merged.content = file->link;
    merged.size = file->size;
    merged.etag.clear();  // A capture takes content on the word of an ETag.
    return merged;
  }

  Three<const Snapshot*> states_;
  bool has_base_;
  tree::Choice choice_;
  Merge& merge_;
  const Job& job_;
};

}  // namespace

Result<Snapshot> merge_snapshots(Snapshot ours, Merge& merge, const Job& job) {
  for (const Patch& patch : merge.patches) {
    Snapshot base = patch.base ? TRY(load_snapshot(*patch.base, job.store)) : ours;
    Snapshot theirs = TRY(load_snapshot(patch.theirs, job.store));
    TRY(adopt_equal_content(base.objects, ours.objects, job));
    TRY(adopt_equal_content(theirs.objects, base.objects, job));
    TRY(adopt_equal_content(theirs.objects, ours.objects, job));
    // Without its bucket a state has no objects, so only the bucket itself needs a decision.
    if (ours.condition == Condition::kAbsent && base.condition == Condition::kPresent &&
        theirs.condition == Condition::kPresent && !are_equivalent(base, theirs, job.scope) &&
        !merge.settle({.kind = Conflict::Kind::kResource, .reason = "it is absent now"})) {
      continue;
    }
    ours.objects =
        TRY(BucketMerge({&base, &ours, &theirs}, patch.base.has_value(), merge, job).run());
    if (!ours.objects.empty()) {
      ours.condition = Condition::kPresent;
    } else if (base.condition != theirs.condition && merge.selection.empty()) {
      ours.condition = theirs.condition;
    }
  }
  return ours;
}

Result<Objects> objects_to_trust(const Objects& latest, const Merge& merge, const Job& job) {
  const tree::Choice choice(merge.selection, merge.volatiles);
  std::set<std::string> at_stake;
  Objects goals;
  for (const Patch& patch : merge.patches) {
    const Objects base = patch.base ? TRY(load_snapshot(*patch.base, job.store)).objects : latest;
    goals = TRY(load_snapshot(patch.theirs, job.store)).objects;
    for (const auto& pair : differences(base, goals, job.scope)) {
      if (takes_key(choice, pair.either().key)) at_stake.insert(pair.either().key);
    }
  }
  // With one patch, what theirs has too stays as it is.
  if (merge.patches.size() > 1) goals.clear();
  return with_objects_of(goals, latest, [&](const auto& key) { return at_stake.contains(key); });
}

Objects with_objects_of(const Objects& others, const Objects& objects,
                        const std::function<bool(const std::string&)>& takes) {
  Objects result;
  for (const auto& pair : pair_up(objects, others, &Object::key)) {
    const Object* kept = takes(pair.either().key) ? pair.after : pair.before;
    if (kept != nullptr) result.push_back(*kept);
  }
  return result;
}

}  // namespace agents::s3
