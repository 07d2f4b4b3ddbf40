#include "engines/postgres/sql/dialect.hpp"

#include <algorithm>

#include "sql/statements.hpp"

namespace agents::engines::postgres {
namespace {

using sql::Token;

bool sets_isolation(const std::vector<Token>& head) {
  return head[0].is("SET") && head[1].is("TRANSACTION") && head[2].is("ISOLATION");
}

}  // namespace

sql::Placement placement_of(std::string_view statement) {
  const std::vector<Token> head = sql::first_tokens(statement, 16, kDialect);
  const auto has = [&](std::string_view word) {
    return std::ranges::any_of(head, [&](const Token& token) { return token.is(word); });
  };
  const bool rebuilds_all = (head[0].is("CLUSTER") && head[1].text.empty()) ||
                            (head[0].is("REINDEX") && !has("INDEX") && !has("TABLE"));
  if (sets_isolation(head)) return sql::Placement::kBefore;
  if (head[0].is("VACUUM") || rebuilds_all) return sql::Placement::kAfter;
  const bool outside =
      (head[0].is_one_of("CREATE DROP REINDEX ALTER") && has("CONCURRENTLY")) ||
      (head[0].is_one_of("CREATE DROP") && head[1].is_one_of("DATABASE TABLESPACE SUBSCRIPTION")) ||
      (head[0].is("ALTER") && head[1].is("SYSTEM")) || (head[0].is("DISCARD") && head[1].is("ALL"));
  return outside ? sql::Placement::kOutside : sql::Placement::kInside;
}

bool may_commit(std::string_view statement) {
  return sql::first_tokens(statement, 1, kDialect)[0].is_one_of("CALL DO");
}

bool may_need_to_run_alone(std::string_view statement) {
  const std::vector<Token> head = sql::first_tokens(statement, 2, kDialect);
  const sql::Placement placement = placement_of(statement);
  return placement == sql::Placement::kAfter || placement == sql::Placement::kOutside ||
         may_commit(statement) || head[0].is_one_of("REINDEX CLUSTER") ||
         (head[0].is("ALTER") && head[1].is_one_of("DATABASE SUBSCRIPTION"));
}

bool sets_encoding(std::string_view statement) {
  const std::vector<Token> head = sql::first_tokens(statement, 3, kDialect);
  const Token& name = head[head[1].is_one_of("SESSION LOCAL") ? 2 : 1];
  return head[0].is("SET") && name.is_one_of("client_encoding NAMES");
}

bool chains(std::string_view statement) {
  const std::vector<Token> head = sql::first_tokens(statement, 4, kDialect);
  return (head[1].is("AND") && head[2].is("CHAIN")) || (head[2].is("AND") && head[3].is("CHAIN"));
}

bool prepares_transaction(std::string_view statement) {
  const std::vector<Token> head = sql::first_tokens(statement, 3, kDialect);
  return head[0].is("PREPARE") && head[1].is("TRANSACTION") && !head[2].is_one_of("AS (");
}

}  // namespace agents::engines::postgres
