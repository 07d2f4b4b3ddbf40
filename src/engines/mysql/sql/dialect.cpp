#include "engines/mysql/sql/dialect.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace agents::engines::mysql {
namespace {

// `opening` is such as "/*!50003" or "/*M!".
bool runs_comment(const Product& product, std::string_view opening) {
  const std::int64_t version = parse_integer(opening.substr(opening.find('!') + 1)).value_or(0);
  if (version > product.version) return false;
  if (opening.starts_with("/*M")) return product.mariadb;
  const bool after_the_fork = version >= 50700 && version <= 99999;
  return !(product.mariadb && after_the_fork);
}

}  // namespace

sql::Dialect dialect_under(std::string_view sql_mode) {
  const std::vector<std::string_view> modes = split(sql_mode, ',');
  sql::Dialect dialect = kDialect;
  dialect.backslash_escapes = std::ranges::count(modes, "NO_BACKSLASH_ESCAPES") == 0;
  if (std::ranges::count(modes, "ANSI_QUOTES") > 0) dialect.identifier_quote = '"';
  return dialect;
}

std::string Product::name() const {
  return fmt::format("{} {}.{}.{}", mariadb ? "MariaDB" : "MySQL", version / 10000,
                     version / 100 % 100, version % 100);
}

Tokens read_as(const Product& product, std::string_view statement, const sql::Dialect& dialect) {
  Tokens tokens;
  sql::Lexer lexer(statement, dialect);
  while (const auto token = lexer.next()) {
    if (token->kind != sql::Token::Kind::kCommentMark) {
      tokens.push_back(*token);
    } else if (token->text != "*/" && !runs_comment(product, token->text)) {
      lexer.skip_comment();
    }
  }
  return tokens;
}

bool is_name(const sql::Token& token) {
  return token.kind == sql::Token::Kind::kWord || token.kind == sql::Token::Kind::kQuotedName;
}

std::string name_in(const sql::Token& token) {
  return token.kind == sql::Token::Kind::kQuotedName ? token.spelled() : std::string(token.text);
}

std::string quote_name(std::string_view name) {
  return kDialect.quote(name);
}

std::string text_literal(std::string_view text) {
  return "_utf8mb4 X'" + to_hex(text) + "'";
}

}  // namespace agents::engines::mysql
