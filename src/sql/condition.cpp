#include "sql/condition.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"
#include "sql/lexer.hpp"

namespace agents::sql {

Failure unusable_condition(std::string cause) {
  return fail(ErrorCode::kInvalidArgument, "the condition cannot be used", std::move(cause),
              "give what would follow WHERE in a query of the table, such as: id < 100");
}

Result<void> check_one_expression(std::string_view condition, const Dialect& dialect,
                                  std::string_view forbidden) {
  if (contains(condition, '\0')) return unusable_condition("it holds a NUL byte");
  int depth = 0;
  bool is_one = true;
  Lexer lexer(condition, dialect);
  while (const auto token = lexer.next()) {
    if (token->is_one_of("( )")) depth += token->is("(") ? 1 : -1;
    is_one = is_one && depth >= 0 && !token->is(";") && token->kind != Token::Kind::kCommentMark &&
             (forbidden.empty() || !token->is_one_of(forbidden));
  }
  if (is_one && depth == 0) return {};
  return unusable_condition("it is not one expression");
}

}  // namespace agents::sql
