#include "engines/postgres/merge/merge.hpp"

#include "base/errors.hpp"
#include "engines/postgres/merge/counter_merge.hpp"
#include "engines/postgres/merge/dependencies.hpp"
#include "engines/postgres/merge/entry_merge.hpp"
#include "engines/postgres/merge/entry_order.hpp"
#include "engines/postgres/merge/large_object_merge.hpp"
#include "engines/postgres/merge/table_choice.hpp"
#include "engines/postgres/schema/definitions.hpp"

namespace agents::engines::postgres {
namespace {

Result<Manifest> merge_patch(const Manifest& ours, const Patch& patch, Merge& merge, Link* link,
                             const Job& job) {
  const Versions versions =
      TRY(Versions::load({patch.base ? &*patch.base : &ours, &ours, &patch.theirs}, job.store));
  Draft draft;
  TRY(merge_tables(versions, link, merge, draft, job));
  TRY(merge_entries(versions, merge, draft));
  check_dependencies(versions, draft, merge);
  TRY(merge_large_objects(versions, merge, draft, job));
  rows::Snapshot result{.condition = Condition::kPresent,
                        .objects = to_objects(ordered_entries(versions, draft)),
                        .counters = merge_counters(versions, draft, merge),
                        .note = versions.ours.point.without_moment().encode()};
  for (const std::string& view : draft.unpopulated_views) {
    result.objects.push_back(unpopulated(view));
  }
  for (auto& [name, table] : draft.tables) result.tables.push_back(std::move(table));
  Manifest manifest = TRY(rows::save_snapshot(result, kFormat, job.store));
  manifest.not_covered = ours.not_covered;
  return manifest;
}

}  // namespace

Result<Manifest> merge_states(const Manifest& ours, Merge& merge, Link* link, const Job& job) {
  Manifest result = ours;
  for (const Patch& patch : merge.patches) {
    std::optional<Manifest> whole = merge.decide_whole(patch, result);
    result = whole ? std::move(*whole) : TRY(merge_patch(result, patch, merge, link, job));
  }
  return result;
}

}  // namespace agents::engines::postgres
