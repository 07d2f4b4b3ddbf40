#include "engines/postgres/restore/amendment.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"
#include "engines/postgres/schema/ddl_text.hpp"
#include "engines/postgres/schema/ddl_tokens.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "sql/statements.hpp"

namespace agents::engines::postgres {
namespace {

using sql::Token;

// pg_dump leaves out the two options that are as in a new sequence.
std::string alter_sequence(const Entry& target) {
  const std::vector<Token> tokens = sql::tokenize(target.create, kDialect);
  const auto lacks = [&](std::string_view word) {
    return std::ranges::count(tokens, word, &Token::text) == 0;
  };
  return fmt::format("ALTER {}{}{}", ddl::text_of(tokens, 1, ddl::find(tokens, {";"})),
                     lacks("AS") ? " AS bigint" : "", lacks("CYCLE") ? " NO CYCLE" : "");
}

// The first line has the parameters and the result, which cannot be replaced. Indexes and stored
// columns may hold an immutable function's results, so they have to be rebuilt with it.
std::optional<std::string> replace_routine(const Entry& present, const Entry& target) {
  const auto is_immutable = [](const Entry& entry) {
    return std::ranges::any_of(sql::tokenize(entry.create, kDialect),
                               [](const Token& token) { return token.is("IMMUTABLE"); });
  };
  if (split(present.create, '\n').front() != split(target.create, '\n').front() ||
      is_immutable(present) || is_immutable(target)) {
    return std::nullopt;
  }
  return "CREATE OR REPLACE " + target.create.substr(sizeof "CREATE");
}

// The database's settings and each role's in it are replaced apart, since the login may have no
// right to alter another role.
std::string replace_settings(const Entry& present, const Entry& target) {
  std::map<std::string_view, std::array<std::string, 2>> by_subject;
  for (const Entry* side : {&present, &target}) {
    for (const std::vector<Token>& tokens : ddl::statements_in(side->create)) {
      by_subject[ddl::text_of(tokens, 0, 3)]
          .at(side == &target ? 1 : 0)
          .append(ddl::text_of(tokens, 0, ddl::find(tokens, {";"}))) += ";\n";
    }
  }
  std::string statements;
  for (const auto& [subject, texts] : by_subject) {
    if (texts[0] != texts[1])
      statements += undo_of({.type = present.type, .create = texts[0]}).value_or("") + texts[1];
  }
  return statements;
}

}  // namespace

bool is_stored_alike(const Entry& present, const Entry& target) {
  return present.drop == target.drop && present.tablespace == target.tablespace &&
         present.access_method == target.access_method;
}

std::optional<Amendment> amend(const Entry& present, const Entry& target) {
  if (!is_stored_alike(present, target)) return std::nullopt;
  std::optional<std::string> statements;
  if (target.type == "DATABASE PROPERTIES") statements = replace_settings(present, target);
  if (target.type == "FUNCTION" || target.type == "PROCEDURE")
    statements = replace_routine(present, target);
  if (present.create.starts_with("CREATE SEQUENCE") &&
      target.create.starts_with("CREATE SEQUENCE")) {
    statements = alter_sequence(target);
  }
  if (!statements) return std::nullopt;
  return Amendment{.before_rows = {std::move(*statements)}};
}

}  // namespace agents::engines::postgres
