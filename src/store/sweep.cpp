#include "store/sweep.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "store/census.hpp"
#include "store/evacuation.hpp"
#include "store/record.hpp"

namespace agents::store {
namespace {

Result<void> forget_unused_packs(Index& index) {
  const std::set<PackId> used = TRY(index.used_packs());
  std::vector<PackId> unused;
  for (const auto& [pack, size] : TRY(index.pack_sizes())) {
    if (!used.contains(pack)) unused.push_back(pack);
  }
  return index.remove_packs(unused);
}

}  // namespace

Result<void> mend_index(Index& index, PackFolder& packs, const Context& context) {
  context.begin("Checking the index against the packs", 0);
  for (const auto& [pack, file] : TRY(packs.list())) {
    TRY(context.check());
    Extents missing;
    for (const auto& [id, extent] : TRY(packs.scan(pack))) {
      if (const std::optional<Placement> known = TRY(index.find(id))) {
        if (*known == Placement{pack, extent}) continue;
        const auto other_copy = packs.read(known->pack, known->extent);
        if (other_copy && decode_record(id, *other_copy)) continue;
      }
      missing[id] = extent;
    }
    if (!missing.empty()) TRY(index.add_chunks(pack, file.size, missing));
  }
  return {};
}

Result<Space> sweep(Index& index, PackFolder& packs, const DigestSet& live, bool dry_run,
                    const Context& context) {
  Census census = TRY(take_census(index, &live));
  if (!TRY(is_confirmed(census, live, packs, context))) {
    TRY(mend_index(index, packs, context));
    census = TRY(take_census(index, &live));
  }
  Space space;
  std::vector<PackId> unused;
  Evacuation evacuation(index, packs, context);
  const std::map<PackId, PackFile> files = TRY(packs.list());
  const bool merges = footprint_of(files).small_packs >= kSmallPacksToMerge;
  for (const auto& [pack, file] : files) {
    const Placed& survivors = census.survivors[pack];
    const std::uint64_t needed = std::min(size_with_only(survivors), file.size);
    space.kept += needed;
    space.freed += file.size - needed;
    if (survivors.empty()) unused.push_back(pack);
    const bool is_light = !dry_run && is_lightly_compressed(packs, pack, survivors);
    if (needed < file.size || is_light || (merges && is_worth_merging(file, survivors))) {
      evacuation.add(pack, survivors, is_light);
    }
  }
  if (dry_run) return space;

  // The index forgets a chunk, or learns of its durable new copy, before the old copy goes.
  TRY(index.remove_chunks(census.dead));
  for (const PackId pack : unused) TRY(packs.remove(pack));
  TRY(evacuation.run_alone());
  TRY(packs.sync());
  TRY(forget_unused_packs(index));
  for (const Digest& id : TRY(index.lost())) {
    if (!live.contains(id)) TRY(index.mark_found(id));
  }
  const std::uint64_t before = space.kept + space.freed;
  const std::uint64_t after = footprint_of(TRY(packs.list())).bytes;
  return Space{.freed = before - std::min(before, after), .kept = after};
}

}  // namespace agents::store
