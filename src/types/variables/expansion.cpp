#include "types/variables/expansion.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace agents::types {
namespace {

constexpr std::size_t kLongestExpansion = std::size_t{1} << 20U;
constexpr int kDeepestDefault = 16;

std::string_view leading_name(std::string_view text) {
  const auto* end =
      std::ranges::find_if_not(text, [](char c) { return is_alphanumeric(c) || c == '_'; });
  return {text.begin(), end};
}

class Expander {
 public:
  Expander(Quoting quoting, const Lookup& lookup) : quoting_(quoting), lookup_(lookup) {}

  // Appends the expansion. False if it is beyond a limit.
  bool add(std::string_view text, int depth) {
    if (depth > kDeepestDefault) return false;
    bool closes = true;  // Once a brace stays open, no search for the end of another is made.
    while (!text.empty() && result.size() <= kLongestExpansion) {
      if (take_escape(text)) continue;
      const std::size_t end = closes && text.starts_with("${") ? closing_brace(text) : 0;
      closes = closes && end != std::string_view::npos;
      if (closes && end > 0) {
        if (!add_braced(text.substr(0, end + 1), depth)) return false;
        text.remove_prefix(end + 1);
      } else if (!take_bare(text)) {
        result += text.front();
        text.remove_prefix(1);
      }
    }
    return result.size() <= kLongestExpansion;
  }

  std::string result;

 private:
  static std::size_t closing_brace(std::string_view text) {
    int open = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
      if (text.substr(at).starts_with("${")) ++open;
      if (text[at] == '}' && --open == 0) return at;
    }
    return std::string_view::npos;
  }

  bool take_escape(std::string_view& text) {
    constexpr std::string_view kEscapes = "$nrt\"\\";
    constexpr std::string_view kEscaped = "$\n\r\t\"\\";
    if (text.size() < 2 || text[0] != (quoting_ == Quoting::kCompose ? '$' : '\\')) return false;
    const std::size_t which = kEscapes.find(text[1]);
    if (which == std::string_view::npos || (which > 0 && quoting_ != Quoting::kDouble)) {
      return false;
    }
    result += kEscaped[which];
    text.remove_prefix(2);
    return true;
  }

  bool take_bare(std::string_view& text) {
    const std::string name(text.starts_with('$') ? leading_name(text.substr(1)) : "");
    if (!is_variable_name(name)) return false;
    const std::optional<std::string> value = lookup_(name);
    if (!value && quoting_ != Quoting::kCompose) return false;
    result += value.value_or("");
    text.remove_prefix(1 + name.size());
    return true;
  }

  bool add_braced(std::string_view whole, int depth) {
    std::string_view rest = whole.substr(2, whole.size() - 3);
    const std::string name(leading_name(rest));
    rest.remove_prefix(name.size());
    const bool empty_is_unset = rest.starts_with(':');
    if (empty_is_unset) rest.remove_prefix(1);
    if (name.empty() || (!rest.empty() && !contains("-=+?", rest.front()))) {
      result += whole;
      return true;
    }
    const std::optional<std::string> value = lookup_(name);
    const bool is_set = value && !(empty_is_unset && value->empty());
    if (rest.starts_with('+')) return !is_set || add(rest.substr(1), depth + 1);
    if (!is_set && rest.find_first_of("-=") == 0) return add(rest.substr(1), depth + 1);
    result += value.value_or("");
    return true;
  }

  Quoting quoting_;
  const Lookup& lookup_;
};

}  // namespace

bool is_variable_name(std::string_view name) {
  return !name.empty() && leading_name(name) == name;
}

std::optional<std::string> expand(std::string_view text, Quoting quoting, const Lookup& lookup) {
  Expander expander(quoting, lookup);
  if (!expander.add(text, 0)) return std::nullopt;
  return std::move(expander.result);
}

}  // namespace agents::types
