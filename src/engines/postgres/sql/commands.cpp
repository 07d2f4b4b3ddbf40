#include "engines/postgres/sql/commands.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "sql/statements.hpp"

namespace agents::engines::postgres {
namespace {

constexpr int kDeepestExecute = 8;

std::string without_backslashes(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool escaped = text[at] == '\\' && at + 1 < text.size();
    if (escaped || text.substr(at).starts_with("''")) ++at;
    const std::size_t control = escaped ? std::string_view("fnrt").find(text[at]) : text.size() + 4;
    plain += control < 4 ? "\f\n\r\t"[control] : text[at];
  }
  return plain;
}

// In a body, a command ends where the next may start.
std::size_t length_of_first_command(Command tokens) {
  std::size_t depth = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (tokens[at].is("(")) ++depth;
    if (tokens[at].is(")") && depth > 0) --depth;
    if (tokens[at].is(";") || (depth == 0 && tokens[at].is_one_of("BEGIN THEN ELSE LOOP"))) {
      return at;
    }
  }
  return tokens.size();
}

}  // namespace

std::string name_in(const sql::Token& token) {
  return token.kind == sql::Token::Kind::kQuotedName ? token.spelled() : to_lower(token.text);
}

Command name_at(Command command, std::size_t place) {
  std::size_t last = place;
  while (is_at(command, last + 1, ".")) last += 2;
  return last < command.size() ? command.subspan(place, last + 1 - place) : Command();
}

std::string text_in(const sql::Token& string, const sql::Dialect& dialect) {
  const std::string_view text = string.text;
  if (text.starts_with('$')) {
    const std::size_t tag = text.find('$', 1) + 1;
    return std::string(text.substr(tag, text.size() - std::min(text.size(), 2 * tag)));
  }
  const std::string_view inner = sql::Token{string.kind, text.substr(text.find('\''))}.unquoted();
  return dialect.backslash_escapes || !text.starts_with('\'') ? without_backslashes(inner)
                                                              : replace_all(inner, "''", "'");
}

std::string CommandSearch::statement(std::string_view text, std::string_view bodies) const {
  const std::vector<sql::Token> head = sql::first_tokens(text, 4, dialect);
  // What follows the table may be a great many rows.
  const std::vector<sql::Token> tokens =
      head[0].is("INSERT") ? sql::first_tokens(text, 8, dialect) : sql::tokenize(text, dialect);
  std::string found = in_command(tokens);
  if (found.empty()) found = in_text(text);
  const bool has_body = head[0].is_one_of("CREATE DO") &&
                        std::ranges::any_of(head, [&](auto& t) { return t.is_one_of(bodies); });
  for (const sql::Token& token : has_body ? Command(tokens) : Command()) {
    if (found.empty() && token.kind == sql::Token::Kind::kString) {
      found = body(text_in(token, dialect));
    }
  }
  return found;
}

std::string CommandSearch::body(std::string_view text, int depth) const {
  if (depth > kDeepestExecute) {
    return fmt::format("what lies more than {} EXECUTEs deep", kDeepestExecute);
  }
  const std::vector<sql::Token> tokens = sql::tokenize(text, dialect);
  std::string found = in_text(text);
  for (Command rest = tokens; !rest.empty() && found.empty();) {
    const std::size_t length = length_of_first_command(rest);
    if (length > 0) found = in_command(rest.first(length));
    rest = rest.subspan(std::min(length + 1, rest.size()));
  }
  for (std::size_t at = 1; at < tokens.size() && found.empty(); ++at) {
    const bool executed = tokens[at - 1].is("EXECUTE") || (at >= 3 && tokens[at - 3].is("EXECUTE"));
    if (executed && tokens[at].kind == sql::Token::Kind::kString) {
      found = body(text_in(tokens[at], dialect), depth + 1);
    }
  }
  return found;
}

}  // namespace agents::engines::postgres
