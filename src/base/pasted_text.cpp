#include "base/pasted_text.hpp"

#include <array>
#include <utility>

#include "base/text.hpp"

namespace agents {

std::optional<std::string> advice_on_pasting(std::string_view text) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kTraces = {{
      {"```", "remove the ``` lines, which are Markdown's"},
      {"\x1b", "remove the terminal's colour codes"},
      {"\u00a0", "replace the no-break spaces (U+00A0) with plain ones"},
      {"\u200b", "remove the zero-width spaces (U+200B)"},
      {"\u2018", "replace the curly quotes with straight ones"},
      {"\u201c", "replace the curly quotes with straight ones"},
  }};
  for (const auto& [trace, advice] : kTraces) {
    if (contains(text, trace)) return std::string(advice);
  }
  return std::nullopt;
}

}  // namespace agents
