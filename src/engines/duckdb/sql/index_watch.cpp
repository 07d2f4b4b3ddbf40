#include "engines/duckdb/sql/index_watch.hpp"

#include <algorithm>

#include "engines/duckdb/sql/dialect.hpp"
#include "engines/duckdb/sql/statement_kinds.hpp"
#include "sql/statements.hpp"

namespace agents::engines::duckdb {
namespace {

// The tokens of a statement that does `verb` to an index; none for any other.
std::vector<sql::Token> tokens_of_index_statement(std::string_view statement,
                                                  std::string_view verb) {
  const std::string_view subject = subject_of(statement);
  const std::vector<sql::Token> head = sql::first_tokens(subject, 3, kDialect);
  if (!head[0].is(verb) || !head[head[1].is("UNIQUE") ? 2 : 1].is("INDEX")) return {};
  return sql::tokenize(subject, kDialect);
}

}  // namespace

bool IndexWatch::would_reuse_a_name(std::string_view statement) const {
  if (dropped_.empty()) return false;
  // It creates whatever its files say.
  if (sql::first_tokens(statement, 1, kDialect).front().is("IMPORT")) return true;
  const std::vector<sql::Token> tokens = tokens_of_index_statement(statement, "CREATE");
  const auto on = std::ranges::find_if(tokens, [](const auto& token) { return token.is("ON"); });
  return on != tokens.end() && dropped_.contains(to_lower(on[-1].spelled()));
}

void IndexWatch::note(std::string_view statement) {
  reused_ = reused_ || would_reuse_a_name(statement);
  std::vector<sql::Token> tokens = tokens_of_index_statement(statement, "DROP");
  const auto is_trailer = [](const sql::Token& token) {
    return token.is(";") || token.is("CASCADE") || token.is("RESTRICT");
  };
  // An index can be called `cascade` too.
  for (; !tokens.empty(); tokens.pop_back()) {
    dropped_.insert(to_lower(tokens.back().spelled()));
    if (!is_trailer(tokens.back())) break;
  }
}

}  // namespace agents::engines::duckdb
