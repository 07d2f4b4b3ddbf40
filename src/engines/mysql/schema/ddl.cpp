#include "engines/mysql/schema/ddl.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engines/mysql/sql/dialect.hpp"
#include "sql/statements.hpp"

namespace agents::engines::mysql {
namespace {

// The place of `name` in a table's option `name=value`; the size if there is none.
std::size_t find_option(const Tokens& tokens, std::string_view name) {
  for (std::size_t i = 0; i + 2 < tokens.size(); ++i) {
    if (tokens[i].is(name) && tokens[i + 1].is("=")) return i;
  }
  return tokens.size();
}

// Where the tokens stand in their text, with the space before them.
std::pair<std::size_t, std::size_t> extent(std::string_view text, const sql::Token& first,
                                           const sql::Token& last) {
  const std::string_view part = sql::text_between(first, last);
  return {static_cast<std::size_t>(part.data() - text.data()) - 1, part.size() + 1};
}

}  // namespace

std::string cut_auto_increment(std::string& create_table) {
  const Tokens tokens = sql::tokenize(create_table, kDialect);
  const std::size_t option = find_option(tokens, "AUTO_INCREMENT");
  if (option == tokens.size()) {
    const auto is_attribute = [](const sql::Token& token) { return token.is("AUTO_INCREMENT"); };
    return std::ranges::any_of(tokens, is_attribute) ? "1" : "";
  }
  std::string value(tokens[option + 2].text);
  const auto [start, length] = extent(create_table, tokens[option], tokens[option + 2]);
  create_table.erase(start, length);
  return value;
}

std::string without_inherited_collations(std::string_view create_table) {
  const Tokens tokens = sql::tokenize(create_table, kDialect);
  const std::size_t option = find_option(tokens, "COLLATE");
  std::string text(create_table);
  if (option == tokens.size()) return text;
  const std::string_view inherited = tokens[option + 2].text;
  // From the end, so that the places of the others hold. Expressions spell it in lower case.
  for (std::size_t i = option - 1; i > 2; --i) {
    if (tokens[i].text != "COLLATE" || !tokens[i + 1].is(inherited) || tokens[i - 2].is("SET"))
      continue;
    const auto [start, length] = extent(create_table, tokens[i], tokens[i + 1]);
    text.erase(start, length);
  }
  return text;
}

std::vector<std::string> relations_named_in(std::string_view statement) {
  const Tokens tokens = sql::tokenize(statement, kDialect);
  std::vector<std::string> names;
  bool expected = false;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].is("(")) continue;
    if (expected && tokens[i].kind == sql::Token::Kind::kQuotedName) {
      const bool qualified = i + 2 < tokens.size() && tokens[i + 1].is(".");
      names.push_back(name_in(tokens[qualified ? i + 2 : i]));
    }
    expected = tokens[i].is_one_of("REFERENCES FROM JOIN STRAIGHT_JOIN");
  }
  return names;
}

bool refers_to(std::string_view create_table, std::string_view parent) {
  return contains(create_table, " REFERENCES " + quote_name(parent) + " (");
}

std::string definer_of(std::string_view statement) {
  const Tokens head = sql::first_tokens(statement, 12, kDialect);
  for (std::size_t i = 0; i + 4 < head.size(); ++i) {
    if (!head[i].is("DEFINER") || !head[i + 1].is("=")) continue;
    return name_in(head[i + 2]) + (head[i + 3].is("@") ? "@" + name_in(head[i + 4]) : "");
  }
  return {};
}

}  // namespace agents::engines::mysql
