#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace agents {

// How much of a file binary_kind() needs.
inline constexpr std::size_t kSniffedBytes = 8000;

// What a file with this start is, such as "a Parquet file"; nothing if it is text, in UTF-8 or any
// other encoding that extends ASCII.
[[nodiscard]] std::optional<std::string_view> binary_kind(std::string_view start);

}  // namespace agents
