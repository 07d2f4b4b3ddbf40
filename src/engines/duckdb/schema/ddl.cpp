#include "engines/duckdb/schema/ddl.hpp"

#include <algorithm>

#include "engines/duckdb/sql/dialect.hpp"

namespace agents::engines::duckdb {
namespace {

using sql::Token;

// Whether a table comes next. DuckDB prints a space before a comma only between two tables.
bool ends_in_join(Tokens tokens) {
  if (tokens.back().is("FROM") || tokens.back().is("JOIN")) return true;
  return tokens.size() > 1 && sql::text_between(tokens.end()[-2], tokens.back()).ends_with(" ,");
}

}  // namespace

std::vector<Tokens> list_items(Tokens tokens) {
  std::vector<Tokens> items;
  auto start = tokens.begin();
  int depth = 0;
  for (auto token = tokens.begin(); token != tokens.end(); ++token) {
    const bool closes = token->is(")") || token->is("]") || token->is("}");
    if (depth == 1 && (closes || token->is(","))) {
      items.emplace_back(start, token);
      if (closes) break;
      start = token + 1;
    } else if (closes) {
      --depth;
    } else if (token->is("(") || token->is("[") || token->is("{")) {
      if (depth++ == 0) start = token + 1;
    }
  }
  return items;
}

std::string text_of(Tokens tokens) {
  return tokens.empty() ? "" : std::string(sql::text_between(tokens.front(), tokens.back()));
}

std::vector<std::string> index_parts(std::string_view definition) {
  const std::vector<Token> tokens = sql::tokenize(definition, kDialect);
  std::vector<std::string> parts;
  for (Tokens part : list_items(tokens)) {
    if (part.size() > 2 && part.front().is("(")) part = part.subspan(1, part.size() - 2);
    parts.push_back(part.size() == 1 ? part.front().spelled() : text_of(part));
  }
  return parts;
}

std::vector<std::string> generated_columns(std::string_view definition) {
  const std::vector<Token> tokens = sql::tokenize(definition, kDialect);
  const auto generates = [](const Token& a, const Token& b) {
    return a.is("GENERATED") && b.is("ALWAYS");
  };
  std::vector<std::string> names;
  for (const Tokens column : list_items(tokens)) {
    if (std::ranges::adjacent_find(column, generates) == column.end()) continue;
    names.push_back(column.front().spelled());
  }
  return names;
}

std::vector<std::vector<std::string>> sequences_called_by(std::string_view definition) {
  const std::vector<Token> tokens = sql::tokenize(definition, kDialect);
  std::vector<std::vector<std::string>> names;
  for (std::size_t i = 2; i < tokens.size(); ++i) {
    if (tokens[i].kind != Token::Kind::kString || !tokens[i - 2].is("nextval")) continue;
    std::vector<std::string>& parts = names.emplace_back(1);
    bool is_quoted = false;
    for (const char letter : tokens[i].spelled()) {
      if (letter == '"') {
        is_quoted = !is_quoted;
      } else if (letter == '.' && !is_quoted) {
        parts.emplace_back();
      } else {
        parts.back() += letter;
      }
    }
  }
  return names;
}

std::vector<std::string> names_used_by(std::string_view definition) {
  const std::vector<Token> tokens = sql::tokenize(definition, kDialect);
  const auto is_at = [&](std::size_t i, std::string_view word) {
    return i < tokens.size() && tokens[i].is(word);
  };
  std::vector<std::string> names;
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    const bool is_source = ends_in_join(Tokens(tokens).first(i));
    while (is_at(i + 1, ".") && i + 2 < tokens.size()) i += 2;
    if (is_source || is_at(i + 1, "(")) names.push_back(to_lower(tokens[i].spelled()));
  }
  return names;
}

}  // namespace agents::engines::duckdb
