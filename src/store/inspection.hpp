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

// Packs that together take about that long to read, from a random one on.
Result<std::set<PackId>> sample_packs(const Index& index, std::uint64_t bytes);

}  // namespace agents::store
