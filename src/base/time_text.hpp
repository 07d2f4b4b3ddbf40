#pragma once

#include <chrono>
#include <optional>
#include <string_view>

namespace agents {

// Such as "90s", "1.5h" or "1h30m". It is a century at most.
[[nodiscard]] std::optional<std::chrono::milliseconds> parse_duration(std::string_view text);

// A date, a date and a time, or a time of today: "2026-01-31", "2026-01-31 15:05", "15:05:09". It
// is local unless it ends with "Z" or an offset.
[[nodiscard]] std::optional<std::chrono::sys_seconds> parse_time(std::string_view text);

}  // namespace agents
