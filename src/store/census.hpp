#pragma once

#include <map>
#include <vector>

#include "agents/context.hpp"
#include "store/index.hpp"

namespace agents::store {

// What the index says of the chunks.
struct Census {
  std::map<PackId, Placed> survivors;  // In the order of their offsets.
  std::vector<Digest> dead;            // In the order of the index.
};

// Without `live`, every chunk survives.
Result<Census> take_census(const Index& index, const DigestSet* live);

// Whether the packs have each of these chunks where the census says.
Result<bool> is_confirmed(const Census& census, DigestSet unconfirmed, PackFolder& packs,
                          const Context& context);

// Of a pack that holds nothing else.
[[nodiscard]] std::uint64_t size_with_only(const Placed& survivors);

// Most steps add a pack, so small ones are merged once there are this many.
inline constexpr std::size_t kSmallPacksToMerge = 64;

// What the folder of packs holds.
struct Footprint {
  std::uint64_t bytes = 0;
  std::size_t small_packs = 0;
};

[[nodiscard]] Footprint footprint_of(const std::map<PackId, PackFile>& files);
// The same by the store's folder, which need not exist. It takes no lease.
Result<Footprint> footprint_of(const fs::path& store);
// The same on the word of the index, if that can be read. It leaves out what a crash has left.
Result<Footprint> indexed_footprint_of(const fs::path& store);

// Judges by a few of the records, so that nothing has to remember how a pack was written.
[[nodiscard]] bool is_lightly_compressed(PackFolder& packs, PackId pack, const Placed& survivors);

[[nodiscard]] bool is_worth_merging(const PackFile& file, const Placed& survivors);

}  // namespace agents::store
