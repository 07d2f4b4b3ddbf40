#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace agents::tree {

struct LineDiff {
  std::uint64_t added = 0;
  std::uint64_t removed = 0;
  std::string hunks;  // Unified, with three lines of context, in the texts' own bytes.
};

[[nodiscard]] LineDiff diff_lines(std::string_view before, std::string_view after);

}  // namespace agents::tree
