#include "engines/postgres/schema/ddl_tokens.hpp"

#include <algorithm>

#include "engines/postgres/sql/dialect.hpp"
#include "sql/statements.hpp"

namespace agents::engines::postgres::ddl {

std::string Edits::apply() {
  std::ranges::sort(edits_, {}, [](const auto& edit) { return edit.first.data(); });
  std::string result;
  const char* copied = text_.begin();
  for (const auto& [part, with] : edits_) {
    result.append(copied, part.begin()).append(with);
    copied = part.end();
  }
  return result.append(copied, text_.end());
}

bool reads(Tokens tokens, std::size_t at, Words words) {
  return at + words.size() <= tokens.size() &&
         std::ranges::equal(tokens.subspan(at, words.size()), words, &Token::is);
}

std::size_t find(Tokens tokens, Words words) {
  std::size_t at = 0;
  while (at < tokens.size() && !reads(tokens, at, words)) ++at;
  return at;
}

std::string_view text_of(Tokens tokens, std::size_t first, std::size_t end) {
  return first < end ? sql::text_between(tokens[first], tokens[end - 1]) : "";
}

std::vector<std::vector<Token>> statements_in(std::string_view text) {
  std::vector<std::vector<Token>> statements;
  for (const auto& statement :
       sql::split_statements(text, kDialect).value_or(std::vector<sql::Statement>())) {
    statements.push_back(sql::tokenize(statement.text, kDialect));
  }
  return statements;
}

TableText parse_table(std::string_view create) {
  TableText table;
  const std::vector<Token> tokens = sql::tokenize(create, kDialect);
  std::size_t start = 0;
  for (std::size_t at = 0, depth = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (depth == 1 && at > start && (token.is(",") || token.is(")"))) {
      table.items.push_back(sql::text_between(tokens[start], tokens[at - 1]));
      start = at + 1;
    }
    if ((token.is("(") || token.is("[")) && depth++ == 0) {
      table.head = {create.begin(), token.text.begin()};
      start = at + 1;
    }
    if ((token.is(")") || token.is("]")) && --depth == 0) {
      table.tail = {token.text.end(), create.end()};
      break;
    }
  }
  return table;
}

}  // namespace agents::engines::postgres::ddl
