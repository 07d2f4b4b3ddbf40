#include "engines/sqlite/merge/merge.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/sqlite/checkpoint/equivalence.hpp"
#include "engines/sqlite/merge/bookkeeping.hpp"
#include "engines/sqlite/merge/chunk_cache.hpp"
#include "engines/sqlite/merge/dependents.hpp"
#include "engines/sqlite/merge/foreign_keys.hpp"
#include "engines/sqlite/merge/schema_order.hpp"
#include "engines/sqlite/merge/tables.hpp"

namespace agents::engines::sqlite {
namespace {

std::set<std::string> definitions_beside(const Catalog::Owner& owner) {
  std::set<std::string> definitions;
  if (owner.view != nullptr) definitions.insert(owner.view->definition);
  for (const SchemaEntry* entry : owner.objects) definitions.insert(entry->definition);
  return definitions;
}

// Whether ours is as the base, volatile tables aside. What cannot be read counts as changed.
Result<bool> is_untouched(Versions& versions, const Merge& merge) {
  const Catalog& base = versions.catalog(Role::kBase);
  const Catalog& ours = versions.catalog(Role::kOurs);
  Books old_counters = TRY(read_books(base, std::string(kCounters)));
  Books new_counters = TRY(read_books(ours, std::string(kCounters)));
  Merge all_but_volatile{.volatiles = merge.volatiles};
  return std::ranges::all_of(versions.chosen_by(all_but_volatile), [&](const std::string& key) {
    return have_same_lines(old_counters[key], new_counters[key]) &&
           definitions_beside(base[key]) == definitions_beside(ours[key]) &&
           versions.same_table(Role::kBase, Role::kOurs, key).value_or(false);
  });
}

Result<store::Blob> merged_image(Versions& versions, Merge& merge, bool exact) {
  Draft draft = TRY(Draft::open(versions, Role::kOurs, merge));
  const std::set<std::string> chosen = versions.chosen_by(merge);
  TRY(merge_tables(draft, chosen));
  TRY(merge_books(draft, chosen, exact));
  if (merge.selection.empty()) TRY(merge_settings(draft));
  TRY(restore_schema_order(draft, chosen));
  TRY(check_foreign_keys(draft));
  TRY(check_dependents(draft));
  return draft.save();
}

Result<Manifest> merge_patch(const Manifest& ours, const Patch& patch, Merge& merge,
                             const Job& job) {
  if (std::optional<Manifest> whole = merge.decide_whole(patch, ours)) return std::move(*whole);
  const Snapshot present = TRY(load_snapshot(ours, job.store));
  const Snapshot base = patch.base ? TRY(load_snapshot(*patch.base, job.store)) : present;
  const Snapshot theirs = TRY(load_snapshot(patch.theirs, job.store));
  Versions versions = TRY(Versions::open({&base, &present, &theirs}, job));
  const bool exact = TRY(is_untouched(versions, merge));
  const bool takes_all = merge.selection.empty() && merge.volatiles.empty();
  if (exact && takes_all && TRY(have_same_content(base, present, job))) return patch.theirs;
  if (!TRY(versions.share_an_encoding())) {
    Conflict conflict{.kind = Conflict::Kind::kResource, .reason = "its text encoding has changed"};
    if (takes_all) return merge.settle(std::move(conflict)) ? patch.theirs : ours;
    merge.block(std::move(conflict));
    return ours;
  }
  auto image = merged_image(versions, merge, exact);
  TRY(versions.check_trouble());
  Snapshot merged = present;
  merged.files[""] = TRY(std::move(image));
  return save_snapshot(merged, job.store);
}

}  // namespace

Result<Manifest> merge_states(const Manifest& ours, Merge& merge, const Job& job) {
  ChunkCache cache(job.store);
  const Job cached{cache, job.scope, job.context};
  Manifest result = ours;
  for (const Patch& patch : merge.patches) result = TRY(merge_patch(result, patch, merge, cached));
  return merge.conflicts.blocking ? ours : result;
}

}  // namespace agents::engines::sqlite
