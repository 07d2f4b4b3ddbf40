#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "catalog/records.hpp"

// What a remote says of its checkpoints, before encryption. Decoding trusts nothing.
namespace agents::remote {

inline constexpr std::size_t kMaxRecordSize = std::size_t{4} << 20U;
inline constexpr std::size_t kMaxRemovalSize = std::size_t{64} << 20U;

using Names = std::set<std::string, std::less<>>;

// Its `sequence` only orders checkpoints of one millisecond. Origin and anchors are left out.
[[nodiscard]] std::string encode_checkpoint(const catalog::Checkpoint& checkpoint);
Result<catalog::Checkpoint> decode_checkpoint(std::string_view bytes);

// What gc has decided. Neither part is ever taken back.
struct Removal {
  Names checkpoints;  // Ids. They count as gone, and are not pushed again.
  Names retired;      // Packs. No push that has seen this relies on them.
  // The pushes that may not have seen it. Nothing as long as that is not known.
  std::optional<Names> awaited;
};

[[nodiscard]] std::string encode_removal(const Removal& removal);
Result<Removal> decode_removal(std::string_view bytes);

}  // namespace agents::remote
