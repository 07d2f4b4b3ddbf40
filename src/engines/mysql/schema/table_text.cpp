#include "engines/mysql/schema/table_text.hpp"

#include "base/text.hpp"

namespace agents::engines::mysql {

bool TableText::Element::is_constraint(std::string_view kind) const {
  return tokens.size() > 2 && tokens[0].is("CONSTRAINT") && tokens[2].is(kind);
}

std::size_t TableText::Element::find(std::string_view word) const {
  std::size_t at = 0;
  while (at < tokens.size() && !tokens[at].is(word)) {
    at += tokens[at].is("(") ? through_group(at).size() : 1;
  }
  return at;
}

std::span<const sql::Token> TableText::Element::through_group(std::size_t from) const {
  int depth = 0;
  for (std::size_t at = from; at < tokens.size(); ++at) {
    if (tokens[at].is("(")) ++depth;
    if (tokens[at].is(")") && --depth == 0) return std::span(tokens).subspan(from, at + 1 - from);
  }
  return std::span(tokens).subspan(from);
}

TableText::TableText(std::string_view create_table) {
  int depth = 0;
  const char* start = nullptr;
  Tokens tokens;
  for (const sql::Token& token : sql::tokenize(create_table, kDialect)) {
    if (depth == 1 && token.is_one_of(", )")) {
      // By the punctuation, since the marks of an executable comment are no tokens.
      elements_.push_back({trim({start, token.text.begin()}), std::exchange(tokens, {})});
      start = token.text.end();
      if (token.is(",")) continue;
      options_ = {start, create_table.end()};
      return;
    }
    if (depth > 0) tokens.push_back(token);
    if (token.is("(") && depth++ == 0) start = token.text.end();
    if (token.is(")")) --depth;
  }
}

std::string with_part_replaced(std::string_view text, std::string_view part,
                               std::string_view with) {
  return std::string(text).replace(static_cast<std::size_t>(part.data() - text.data()), part.size(),
                                   with);
}

}  // namespace agents::engines::mysql
