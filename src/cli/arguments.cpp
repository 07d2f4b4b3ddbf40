#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/time_text.hpp"
#include "cli/command.hpp"

namespace agents::cli {
namespace {

Failure wrong_value(std::string_view option, std::string_view expected, std::string_view given,
                    std::string hint = {}) {
  return fail(ErrorCode::kUsage, fmt::format("--{} takes {}, not '{}'", option, expected, given),
              {}, std::move(hint));
}

}  // namespace

std::string Arguments::operand(std::size_t index) const {
  return index < operands.size() ? operands[index] : "";
}

std::string Arguments::value(std::string_view option) const {
  return has(option) ? values(option).back() : "";
}

std::vector<std::string> Arguments::values(std::string_view option) const {
  const auto found = options.find(option);
  return found == options.end() ? std::vector<std::string>() : found->second;
}

Result<std::optional<std::uint64_t>> Arguments::count(std::string_view option) const {
  if (!has(option)) return std::nullopt;
  const std::optional<std::int64_t> number = parse_integer(value(option));
  if (!number || *number < 0) return wrong_value(option, "a whole number from 0", value(option));
  return static_cast<std::uint64_t>(*number);
}

Result<std::optional<std::chrono::milliseconds>> Arguments::duration(std::string_view option,
                                                                     bool bare_seconds) const {
  if (!has(option)) return std::nullopt;
  const std::string text = value(option);
  const bool bare = bare_seconds && !text.empty() && is_digit(text.back());
  if (const auto parsed = parse_duration(bare ? text + "s" : text)) return parsed;
  return wrong_value(option, bare_seconds ? "a number of seconds" : "a duration", text,
                     "for example: 90s, 15m, 12h, 7d or 2w");
}

Result<std::string> Arguments::choice(std::string_view option,
                                      const std::vector<std::string>& allowed) const {
  if (!has(option)) return allowed.front();
  std::string word = to_lower(value(option));
  if (std::ranges::find(allowed, word) != allowed.end()) return word;
  return wrong_value(option, "one of " + join(allowed, ", "), word, did_you_mean(word, allowed));
}

}  // namespace agents::cli
