#pragma once

#include <set>

#include "agents/context.hpp"
#include "store/index.hpp"

// Finding damaged chunks without decoding the intact ones: a pack whose checksum is as it was
// holds what it held.
namespace agents::store {

// Reads the packs in `wanted`, and every one that the file system says was touched since it was
// last read. The chunks that it finds damaged are marked as lost.
Result<void> inspect_packs(Index& index, PackFolder& packs, const std::set<PackId>& wanted,
                           const Context& context);

// Packs that together take about as long to read as that many bytes, from a random one on. In a
// store that is not small there are none, unless a minute has passed since the last sample, whose
// time the file `clock` keeps.
Result<std::set<PackId>> sample_packs(const Index& index, std::uint64_t bytes,
                                      const fs::path& clock);

// The stamp that vouches for a pack that has just been written, or else 0. It takes a moment.
[[nodiscard]] std::int64_t stamp_of_new_pack(const PackFolder& packs, PackId pack,
                                             std::int64_t checksum);

}  // namespace agents::store
