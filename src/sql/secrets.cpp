#include "sql/secrets.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/redaction.hpp"
#include "base/text.hpp"
#include "sql/lexer.hpp"

namespace agents::sql {

std::vector<std::string> secrets_in(std::string_view text, const Dialect& dialect) {
  std::vector<std::string> secrets;
  bool identified = false;  // A plugin's name may follow it.
  bool is_due = false;
  Lexer lexer(text, dialect);
  while (const auto token = lexer.next()) {
    const bool is_string = token->kind == Token::Kind::kString ||
                           (token->text.starts_with('"') && dialect.identifier_quote != '"');
    if (!is_string) {
      identified = identified || token->is("IDENTIFIED");
      is_due = (is_due && token->is_one_of("= ( TO")) ||
               (identified && token->is_one_of("BY AS USING")) ||
               !credentials_in(fmt::format("{}=x", token->unquoted())).empty();
    } else if (std::exchange(is_due, false)) {
      secrets.emplace_back(token->text);
    } else if (contains(token->text, "://") || contains(token->text, '=')) {
      std::ranges::move(credentials_in(token->unquoted()), std::back_inserter(secrets));
    }
  }
  return secrets;
}

std::string mask_secrets(std::string_view text, const Dialect& dialect) {
  return redacted({.message = std::string(text)}, secrets_in(text, dialect)).message;
}

}  // namespace agents::sql
