#include "engines/sqlite/schema/ddl.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engines/sqlite/client/values.hpp"
#include "sql/statements.hpp"

namespace agents::engines::sqlite {

IndexDefinition parse_index(std::string_view definition) {
  const std::vector<sql::Token> tokens = sql::tokenize(definition, kDialect);
  IndexDefinition index;
  auto token = std::ranges::find_if(tokens, [](const auto& each) { return each.is("("); });
  auto separator = token;
  for (int depth = 0; token != tokens.end(); ++token) {
    if (token->is("(")) ++depth;
    if (token->is(")")) --depth;
    if (depth == 0 || (depth == 1 && token->is(","))) {
      auto last = token - 1;
      if (last - 1 != separator && (last->is("ASC") || last->is("DESC"))) --last;
      if (last != separator) index.parts.emplace_back(sql::text_between(separator[1], *last));
      separator = token;
    }
    if (depth == 0) break;
  }
  if (tokens.end() - token > 2 && token[1].is("WHERE")) {
    index.filter = sql::text_between(token[2], tokens.back());
  }
  return index;
}

TriggerInfo parse_trigger(std::string name, std::string definition) {
  // SQLite stores it as: CREATE TRIGGER name [BEFORE | AFTER | INSTEAD OF] event …
  const std::vector<sql::Token> head = sql::first_tokens(definition, 6, kDialect);
  TriggerInfo trigger{.name = std::move(name), .timing = "BEFORE"};
  std::size_t event = 3;
  if (head[3].is("BEFORE") || head[3].is("AFTER")) {
    trigger.timing = to_upper(head[event++].text);
  } else if (head[3].is("INSTEAD")) {
    trigger.timing = "INSTEAD OF";
    event += 2;
  }
  trigger.event = to_upper(head[event].text);
  trigger.definition = std::move(definition);
  return trigger;
}

}  // namespace agents::engines::sqlite
