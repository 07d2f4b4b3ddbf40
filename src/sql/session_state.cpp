#include "sql/session_state.hpp"

#include "sql/lexer.hpp"
#include "sql/statements.hpp"

namespace agents::sql {
namespace {

constexpr std::size_t kMaxSettings = 200;

// The token after SET, in a statement that is about one transaction, an account or the server.
bool sets_something_else(const Token& second) {
  return second.is_one_of("TRANSACTION CONSTRAINTS PASSWORD DEFAULT STATEMENT");
}

// No function is called, no variable of the user's is involved, and nothing beyond the session or
// for just the next statement is set.
bool assigns_constants(const std::vector<Token>& tokens) {
  std::size_t at_signs = 0;
  for (const Token& token : tokens) {
    if (token.is_one_of("( GLOBAL PERSIST PERSIST_ONLY INSERT_ID GTID_NEXT")) return false;
    if (token.is("@")) {
      ++at_signs;
    } else if (std::exchange(at_signs, 0) == 1) {
      return false;
    }
  }
  return true;
}

bool makes_something_private(std::string_view statement, const Dialect& dialect) {
  Lexer lexer(statement, dialect);
  Token previous;
  while (const auto token = lexer.next()) {
    if (token->is_one_of("TEMP TEMPORARY") &&
        previous.is_one_of("CREATE REPLACE GLOBAL LOCAL INTO")) {
      return true;
    }
    if (token->is("PG_TEMP") ||
        (token->is("(") && previous.is_one_of("SET_CONFIG GET_LOCK PG_ADVISORY_LOCK "
                                              "PG_ADVISORY_LOCK_SHARED PG_TRY_ADVISORY_LOCK"))) {
      return true;
    }
    previous = *token;
  }
  return false;
}

}  // namespace

void SessionState::note(std::string_view statement, const Dialect& dialect, bool in_transaction) {
  const std::vector<Token> start = first_tokens(statement, 2, dialect);
  if (start[0].is("USE")) {
    add_setting(statement);
  } else if (!start[0].is_one_of("SET RESET DISCARD")) {
    has_more_ = has_more_ || (start[0].is("LOCK") && !in_transaction) ||
                makes_something_private(statement, dialect);
  } else if (!sets_something_else(start[1])) {
    // In a transaction, a rollback may take it back. MySQL's RESET is about the server.
    const bool repeatable = !in_transaction &&
                            !start[1].is_one_of("MASTER BINARY REPLICA SLAVE QUERY") &&
                            assigns_constants(tokenize(statement, dialect));
    has_more_ = has_more_ || !repeatable;
    if (repeatable) add_setting(statement);
  }
}

void SessionState::add_setting(std::string_view statement) {
  std::erase(settings_, statement);
  if (settings_.size() < kMaxSettings) {
    settings_.emplace_back(statement);
  } else {
    has_more_ = true;
  }
}

}  // namespace agents::sql
