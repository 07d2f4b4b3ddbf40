#include "sql/hiding/lineage.hpp"

#include <algorithm>
#include <vector>

#include "base/patterns.hpp"
#include "base/text.hpp"

namespace agents::sql {

std::string first_matching(std::span<const Token> tokens, std::string_view globs, bool in_strings) {
  const std::vector<std::string_view> parts = split(globs, ' ');
  const std::vector<std::string> all(parts.begin(), parts.end());
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (token.kind == Token::Kind::kSymbol || (token.kind == Token::Kind::kString && !in_strings) ||
        is_digit(token.text.front())) {
      continue;
    }
    std::string name = to_lower(token.spelled());
    const std::string call = is_at(tokens, at + 1, "(") ? name + "(" : name;
    if (std::ranges::any_of(all, [&](const std::string& glob) {
          return glob_matches(glob, glob.ends_with('(') ? call : name);
        })) {
      return name;
    }
  }
  return {};
}

}  // namespace agents::sql
