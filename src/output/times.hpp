#pragma once

#include <chrono>
#include <string>

namespace agents::output {

// For JSON: "2026-01-31T14:05:00Z".
[[nodiscard]] std::string utc_time(std::chrono::system_clock::time_point moment);
// For people: "2026-01-31 15:05:00".
[[nodiscard]] std::string local_time(std::chrono::system_clock::time_point moment);
// "just now", "3 minutes ago", "2 days ago".
[[nodiscard]] std::string time_ago(std::chrono::system_clock::time_point moment);

}  // namespace agents::output
