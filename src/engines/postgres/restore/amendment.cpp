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

std::optional<std::string> shrink_table(const Entry& present, const Entry& target) {
  const ddl::TableText now = ddl::parse_table(present.create);
  const ddl::TableText then = ddl::parse_table(target.create);
  if (now.head != then.head || now.tail != then.tail) return std::nullopt;
  std::vector<std::string> drops;
  auto wanted = then.items.begin();
  for (const std::string_view item : now.items) {
    if (wanted != then.items.end() && item == *wanted) {
      ++wanted;
      continue;
    }
    const std::vector<Token> words = sql::first_tokens(item, 2, kDialect);
    drops.push_back(words[0].text == "CONSTRAINT" ? fmt::format("DROP CONSTRAINT {}", words[1].text)
                                                  : fmt::format("DROP COLUMN {}", words[0].text));
  }
  if (wanted != then.items.end() || drops.empty()) return std::nullopt;
  std::ranges::reverse(drops);  // A check or a generated column may use an earlier column.
  const std::string_view name = trim(std::string_view(present.drop).substr(sizeof "DROP"));
  return fmt::format("ALTER {} {}", name.substr(0, name.size() - 1), join(drops, ", "));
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

std::optional<std::string> amendment(const Entry& present, const Entry& target) {
  if (present.drop != target.drop || present.tablespace != target.tablespace ||
      present.access_method != target.access_method) {
    return std::nullopt;
  }
  if (target.type == "DATABASE PROPERTIES") return replace_settings(present, target);
  if (target.type == "TABLE") return shrink_table(present, target);
  if (target.type == "FUNCTION" || target.type == "PROCEDURE") {
    return replace_routine(present, target);
  }
  return std::nullopt;
}

}  // namespace agents::engines::postgres
