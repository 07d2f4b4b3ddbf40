#pragma once

#include <set>

#include "agents/context.hpp"
#include "store/index.hpp"

// Finding damaged chunks without decoding the intact ones: a pack whose checksum is as it was
// holds what it held.
namespace agents::store {

// Looks at the packs in `seen`. It reads those that the file system says were touched since they
// were last read, and those that are also in `wanted`. The chunks that it finds damaged, cut off or
// missing are marked as lost.
Result<void> inspect_packs(Index& index, PackFolder& packs, const std::set<PackId>& seen,
                           const std::set<PackId>& wanted, const Context& context);

// Marks the chunks of all packs that are missing or too short, without reading any.
Result<void> mark_cut_packs(Index& index, const PackFolder& packs);

// Packs that together take about as long to read as that many bytes, from a random one on. In a
// store that is not small there are none, unless a minute has passed since the last sample, whose
// time the file `clock` keeps.
Result<std::set<PackId>> sample_packs(const Index& index, std::uint64_t bytes,
                                      const fs::path& clock);

// The stamp that vouches for a pack that has just been written, or else 0. It takes a moment.
[[nodiscard]] std::int64_t stamp_of_new_pack(const PackFolder& packs, PackId pack,
                                             std::int64_t checksum);

}  // namespace agents::store
