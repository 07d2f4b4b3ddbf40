#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace agents {

// "500", "500 kB", "20GB", "20g".
[[nodiscard]] inline std::optional<std::uint64_t> parse_size(std::string_view text) {
  constexpr std::array<std::string_view, 5> kPrefixes = {"", "k", "m", "g", "t"};
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  const std::optional<std::int64_t> count = parse_integer(digits);
  if (!count) return std::nullopt;
  std::string unit = to_lower(trim(text.substr(digits.size())));
  if (unit.ends_with('b')) unit.pop_back();
  auto size = static_cast<std::uint64_t>(*count);
  for (const std::string_view prefix : kPrefixes) {
    if (unit == prefix) return size;
    size = std::min(size, UINT64_MAX / 1000) * 1000;
  }
  return std::nullopt;
}

}  // namespace agents
