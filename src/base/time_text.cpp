#include "base/time_text.hpp"

#include <algorithm>
#include <charconv>
#include <ctime>
#include <map>
#include <string>

#include "base/text.hpp"

namespace agents {

using std::chrono::system_clock;

std::optional<std::chrono::milliseconds> parse_duration(std::string_view text) {
  static const std::map<std::string_view, double> kUnits = {
      {"ms", 0.001}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}, {"w", 604800}};
  constexpr double kCentury = 100 * 365 * 86400.0;
  if (text.empty()) return std::nullopt;
  double seconds = 0;
  while (!text.empty()) {
    double number = 0;
    const auto [end, error] =
        std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
    const std::string_view unit(end, std::find_if(end, text.end(), is_digit));
    if (error != std::errc{} || !is_digit(text.front()) || !kUnits.contains(unit)) {
      return std::nullopt;
    }
    seconds += number * kUnits.at(unit);
    text = {unit.end(), text.end()};
  }
  return std::chrono::ceil<std::chrono::milliseconds>(
      std::chrono::duration<double>(std::min(seconds, kCentury)));
}

std::optional<std::chrono::sys_seconds> parse_time(std::string_view text) {
  const std::string spaced = replace_all(text, "T", " ");
  const std::time_t now = system_clock::to_time_t(system_clock::now());
  for (const std::string format : {"%F %T", "%F %R", "%F", "%T", "%R"}) {
    for (const bool has_zone : {false, true}) {
      std::tm time{};
      if (::localtime_r(&now, &time) == nullptr) return std::nullopt;
      time.tm_hour = time.tm_min = time.tm_sec = 0;
      const char* rest =
          ::strptime(spaced.c_str(), (has_zone ? format + "%z" : format).c_str(), &time);
      if (rest == nullptr || *rest != '\0') continue;
      const std::chrono::year_month_day date(
          std::chrono::year(time.tm_year + 1900),
          std::chrono::month(static_cast<unsigned>(time.tm_mon + 1)),
          std::chrono::day(static_cast<unsigned>(time.tm_mday)));
      if (!date.ok()) return std::nullopt;
      const long offset = time.tm_gmtoff;
      time.tm_isdst = -1;
      return std::chrono::sys_seconds(
          std::chrono::seconds(has_zone ? ::timegm(&time) - offset : std::mktime(&time)));
    }
  }
  return std::nullopt;
}

}  // namespace agents
