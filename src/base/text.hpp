#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace agents {

// A name in single quotes, for a message.
[[nodiscard]] std::string quote(std::string_view name);

// A word as it must be typed in a shell, for a hint.
[[nodiscard]] std::string shell_word(std::string_view word);

[[nodiscard]] std::string join(const std::vector<std::string>& parts, std::string_view separator);
[[nodiscard]] std::vector<std::string_view> split(std::string_view text, char separator);
[[nodiscard]] std::string_view trim(std::string_view text);
[[nodiscard]] std::string replace_all(std::string_view text, std::string_view from,
                                      std::string_view to);

[[nodiscard]] inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
[[nodiscard]] inline bool contains(std::string_view text, char c) {
  return text.find(c) != std::string_view::npos;
}

// These know ASCII only, whatever the locale.
[[nodiscard]] bool is_space(char c);
[[nodiscard]] bool is_digit(char c);
[[nodiscard]] bool is_alphanumeric(char c);
// Of a word in any script: a letter, a digit, `_`, or any byte beyond ASCII.
[[nodiscard]] bool is_word_byte(char c);
[[nodiscard]] std::string to_lower(std::string_view text);
[[nodiscard]] std::string to_upper(std::string_view text);
[[nodiscard]] bool equals_ignoring_case(std::string_view a, std::string_view b);

[[nodiscard]] std::string to_hex(std::string_view bytes);
[[nodiscard]] std::optional<std::int64_t> parse_integer(std::string_view text);
// Understands true/false, yes/no, on/off and 1/0.
[[nodiscard]] std::optional<bool> parse_boolean(std::string_view text);

// "1 row", "1,200 rows".
[[nodiscard]] std::string count_of(std::uint64_t count, std::string_view noun);
[[nodiscard]] std::string with_commas(std::uint64_t number);
// "512 B", "1.2 MB".
[[nodiscard]] std::string human_size(std::uint64_t bytes);

// "did you mean 'x'?" if a candidate is a likely correction of `word`, else `otherwise`.
[[nodiscard]] std::string did_you_mean(std::string_view word,
                                       const std::vector<std::string>& candidates,
                                       std::string otherwise = {});

}  // namespace agents
