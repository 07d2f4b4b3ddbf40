#include "engines/duckdb/sql/statement_kinds.hpp"

#include <algorithm>
#include <span>

#include "engines/duckdb/sql/dialect.hpp"
#include "sql/statements.hpp"

namespace agents::engines::duckdb {
namespace {

using sql::Token;
using Tokens = std::span<const Token>;

bool is_one_of(const Token& token, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return token.is(word); });
}

bool is_string(const Token& token) {
  return token.kind == Token::Kind::kString;
}

// The tokens after the first `word` that stands outside all parentheses.
Tokens after(Tokens tokens, std::string_view word) {
  int depth = 0;
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].is("(")) ++depth;
    if (tokens[i].is(")")) --depth;
    if (depth == 0 && tokens[i].is(word)) return tokens.subspan(i + 1);
  }
  return {};
}

Tokens without_explain(Tokens tokens) {
  tokens = tokens.subspan(1);
  const bool has_options = tokens.size() > 1 && tokens[0].is("(") &&
                           is_one_of(tokens[1], {"ANALYZE", "ANALYSE", "FORMAT", "VERBOSE"});
  if (has_options) return after(tokens, ")");
  while (!tokens.empty() && is_one_of(tokens[0], {"ANALYZE", "ANALYSE", "VERBOSE"})) {
    tokens = tokens.subspan(1);
  }
  return tokens;
}

// Strings in a row are joined, and other kinds of string have escapes.
std::optional<std::string> plain_string(Tokens tokens) {
  if (tokens.empty() || !tokens[0].text.starts_with('\'')) return std::nullopt;
  if (tokens.size() > 1 && is_string(tokens[1])) return std::nullopt;
  return tokens[0].spelled();
}

bool says_read_only(Tokens tokens) {
  const auto option = std::ranges::find_if(
      tokens, [](const Token& token) { return is_one_of(token, {"READ_ONLY", "READONLY"}); });
  return tokens.end() - option > 1 && option[-1].kind == Token::Kind::kSymbol &&
         is_one_of(option[1], {",", ")", "TRUE", "1"});
}

}  // namespace

std::string_view subject_of(std::string_view statement) {
  const Token first = sql::first_tokens(statement, 1, kDialect).front();
  if (!is_one_of(first, {"EXPLAIN", "PREPARE"})) return statement;
  const std::vector<Token> tokens = sql::tokenize(statement, kDialect);
  const Tokens rest = first.is("EXPLAIN") ? without_explain(tokens) : after(tokens, "AS");
  return rest.empty() ? statement : subject_of(sql::text_between(rest.front(), rest.back()));
}

bool looks_like_a_query(std::string_view statement) {
  const std::vector<Token> head = sql::first_tokens(statement, 2, kDialect);
  if (head[0].is("PRAGMA")) {
    return is_one_of(
        head[1], {"collations", "database_list", "database_size", "extension_versions", "functions",
                  "metadata_info", "platform", "show", "show_databases", "show_tables",
                  "show_tables_expanded", "storage_info", "table_info", "user_agent", "version"});
  }
  return is_one_of(head[0],
                   {"(", "CALL", "DESC", "DESCRIBE", "FROM", "PIVOT", "PIVOT_LONGER", "PIVOT_WIDER",
                    "SELECT", "SHOW", "SUMMARIZE", "TABLE", "UNPIVOT", "VALUES", "WITH"});
}

bool fetches_extensions(std::string_view statement) {
  const std::vector<Token> head = sql::first_tokens(statement, 3, kDialect);
  if (is_one_of(head[0], {"SET", "RESET", "PRAGMA"})) {
    return std::ranges::any_of(head, [](const Token& token) {
      return to_lower(token.unquoted()).starts_with("autoinstall_");
    });
  }
  return head[0].is("INSTALL") || (head[0].is("FORCE") && head[1].is("INSTALL")) ||
         (head[0].is("UPDATE") && head[1].is("EXTENSIONS") && is_one_of(head[2], {"", "("}));
}

sql::Placement placement_of(std::string_view statement) {
  const std::vector<Token> head = sql::first_tokens(statement, 2, kDialect);
  const bool checkpoints =
      head[0].is("CHECKPOINT") || (is_one_of(head[0], {"FORCE", "CALL"}) &&
                                   is_one_of(head[1], {"CHECKPOINT", "force_checkpoint"}));
  // What follows a DETACH may use its name for another database.
  if (head[0].is("DETACH")) return sql::Placement::kOutside;
  return checkpoints ? sql::Placement::kAfter : sql::Placement::kInside;
}

std::optional<Target> target_of(std::string_view statement) {
  using enum Target::Kind;
  const std::vector<Token> head = sql::first_tokens(statement, 2, kDialect);
  if (!is_one_of(head[0], {"COPY", "EXPORT", "ATTACH"}) || head[1].is("FROM")) return std::nullopt;
  const std::vector<Token> tokens = sql::tokenize(statement, kDialect);
  if (head[0].is("COPY")) {
    const Tokens rest = after(tokens, "TO");
    return rest.empty() ? std::nullopt : std::optional(Target{kCopy, plain_string(rest)});
  }
  const Tokens rest(std::ranges::find_if(tokens, is_string), tokens.end());
  if (head[0].is("EXPORT")) return Target{kExport, plain_string(rest)};
  return Target{says_read_only(rest) ? kAttachReadOnly : kAttach, plain_string(rest)};
}

}  // namespace agents::engines::duckdb
