#include "store/repack.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "store/census.hpp"
#include "store/evacuation.hpp"

namespace agents::store {
namespace {

using PackFiles = std::map<PackId, PackFile>;

// What is removed in one turn.
constexpr std::size_t kPacksAtOnce = 256;
constexpr std::uint64_t kBytesAtOnce = std::uint64_t{128} << 20U;
// A pack is not rewritten for less garbage than one part in this many.
constexpr std::uint64_t kToleratedGarbage = 20;

// One that looked unused may have been the draft of another lease, which has published it since.
Result<void> remove_if_unused(Index& index, PackFolder& packs, std::vector<PackId> candidates) {
  const std::set<PackId> used = TRY(index.used_packs());
  std::erase_if(candidates, [&](PackId pack) { return used.contains(pack); });
  for (const PackId pack : candidates) TRY(packs.remove(pack));
  TRY(packs.sync());
  return index.remove_packs(candidates);
}

Result<void> remove_in_turns(Index& index, PackFolder& packs, const PackFiles& files,
                             const std::vector<PackId>& unused, const Alone& alone) {
  for (auto next = unused.begin(); next != unused.end();) {
    std::vector<PackId> some;
    for (std::uint64_t bytes = 0;
         next != unused.end() && some.size() < kPacksAtOnce && bytes < kBytesAtOnce; ++next) {
      some.push_back(*next);
      bytes += files.at(*next).size;
    }
    TRY(alone([&] { return remove_if_unused(index, packs, some); }));
  }
  return {};
}

// What was stored at about the same time is likely to go at about the same time.
std::vector<PackId> oldest_first(const PackFiles& files) {
  std::vector<PackId> order;
  order.reserve(files.size());
  for (const auto& [pack, file] : files) order.push_back(pack);
  std::ranges::sort(order, {}, [&](PackId pack) { return files.at(pack).changed_ns; });
  return order;
}

}  // namespace

Result<Space> repack(Index& index, PackFolder& packs, Repacking repacking, const Alone& alone,
                     const Context& context) {
  Census census = TRY(take_census(index, nullptr));
  const PackFiles files = TRY(packs.list());
  const Footprint before = footprint_of(files);
  const bool merges = before.small_packs >= kSmallPacksToMerge;
  std::vector<PackId> unused;
  Evacuation evacuation(index, packs, context);
  for (const PackId pack : oldest_first(files)) {
    const PackFile& file = files.at(pack);
    const Placed& survivors = census.survivors[pack];
    const std::uint64_t garbage = file.size - std::min(size_with_only(survivors), file.size);
    if (repacking == Repacking::kMerge && garbage > 0) continue;
    if (survivors.empty()) {
      unused.push_back(pack);
      continue;
    }
    const bool is_light =
        repacking == Repacking::kFree && is_lightly_compressed(packs, pack, survivors);
    if (garbage * kToleratedGarbage > file.size || is_light ||
        (merges && is_worth_merging(file, survivors))) {
      evacuation.add(pack, survivors, is_light);
    }
  }
  const auto remove = [&](const std::vector<PackId>& some) {
    return remove_in_turns(index, packs, files, some, alone);
  };
  TRY(remove(unused));
  TRY(evacuation.run_beside_others(remove));
  const std::uint64_t after = footprint_of(TRY(packs.list())).bytes;
  return Space{.freed = before.bytes - std::min(before.bytes, after), .kept = after};
}

}  // namespace agents::store
