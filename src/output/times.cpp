#include "output/times.hpp"

#include <fmt/chrono.h>

#include "base/text.hpp"

namespace agents::output {

using std::chrono::system_clock;

std::string utc_time(system_clock::time_point moment) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(system_clock::to_time_t(moment)));
}

std::string local_time(system_clock::time_point moment) {
  return fmt::format("{:%Y-%m-%d %H:%M:%S}", fmt::localtime(system_clock::to_time_t(moment)));
}

std::string time_ago(system_clock::time_point moment) {
  using std::chrono::minutes;
  const auto age = std::chrono::floor<minutes>(system_clock::now() - moment);
  for (const auto& [unit, name] :
       {std::pair(minutes(24 * 60), "day"), {minutes(60), "hour"}, {minutes(1), "minute"}}) {
    if (age >= unit) return count_of(static_cast<std::uint64_t>(age / unit), name) + " ago";
  }
  return "just now";
}

}  // namespace agents::output
