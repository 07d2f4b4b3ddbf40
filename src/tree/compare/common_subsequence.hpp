#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace agents::tree {

// For each item of two sequences, whether it is part of their common subsequence.
struct Common {
  std::vector<bool> in_a;
  std::vector<bool> in_b;
};

// By Myers's greedy algorithm. The subsequence is a longest one unless the sequences are more than
// 1,024 edits apart; beyond that, time stays linear instead.
[[nodiscard]] Common common_subsequence(std::span<const std::uint32_t> a,
                                        std::span<const std::uint32_t> b);

}  // namespace agents::tree
