#include "drivers/flavor.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/duckdb/sql/dialect.hpp"
#include "engines/mysql/sql/statement_kinds.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "engines/postgres/sql/external_effects.hpp"
#include "engines/sqlite/client/values.hpp"
#include "engines/sqlite/sql/statement_kinds.hpp"
#include "sql/statements.hpp"

namespace agents::drivers {
namespace {

using sql::Placement;
using sql::Token;

constexpr sql::Dialect kStandard{
    .compound_statements = true, .savepoints = false, .implicit_commits = true};
constexpr sql::Dialect kTransactSql{.bracket_identifiers = true,
                                    .nested_comments = true,
                                    .cr_ends_comments = true,
                                    .compound_statements = true,
                                    .savepoints = false};

Placement inside(std::string_view /*statement*/) {
  return Placement::kInside;
}

Placement unprotected(std::string_view /*statement*/) {
  return Placement::kUnprotected;
}

Placement standard_placement(std::string_view statement) {
  const bool held =
      sql::transaction_control(statement, kStandard) != sql::TransactionControl::kNone ||
      sql::first_tokens(statement, 1, kStandard)[0].is_one_of(
          "SELECT WITH VALUES INSERT UPDATE DELETE MERGE UPSERT SAVEPOINT RELEASE "
          "ROLLBACK");
  return held ? Placement::kInside : Placement::kUnprotected;
}

Placement mysql_placement(std::string_view statement) {
  using enum engines::mysql::StatementKind;
  const engines::mysql::StatementKind kind =
      engines::mysql::kind_of(sql::tokenize(statement, engines::mysql::kDialect));
  const bool escapes = kind == kCommits || kind == kOpaque || kind == kSetsTransaction;
  return escapes ? Placement::kUnprotected : Placement::kInside;
}

struct Family {
  std::string_view names;  // In lower case, with commas between.
  Flavor flavor;
};

constexpr std::array kFamilies = {
    Family{"postgresql,highgo,uxdb,kingbase,vastbase,opengauss",
           {engines::postgres::kDialect, true, "BEGIN READ ONLY", "ROLLBACK",
            engines::postgres::placement_of, "SELECT current_schema()"}},
    Family{"mysql,mariadb,goldendb",
           {engines::mysql::kDialect, true, "START TRANSACTION READ ONLY", "ROLLBACK",
            mysql_placement}},
    Family{"sqlite",
           {engines::sqlite::kDialect, true, "PRAGMA query_only = 1", "PRAGMA query_only = 0",
            engines::sqlite::placement_of}},
    Family{"duckdb",
           {engines::duckdb::kDialect, true, "BEGIN TRANSACTION READ ONLY", "ROLLBACK", inside,
            "SELECT current_schema()"}},
    Family{"sql server",
           {.dialect = kTransactSql,
            .placement_of = inside,
            .current_schema = "SELECT SCHEMA_NAME()"}},
};

Failure not_a_query(std::string message, std::string cause = {}) {
  return fail(ErrorCode::kReadOnly, std::move(message), std::move(cause),
              on_command_line("to change data, use: agents resource write --no-checkpoint"));
}

// Some engines need no semicolon between two statements, so every word counts.
Result<void> check_words(const std::vector<Token>& tokens) {
  for (std::size_t i = 1; i < tokens.size(); ++i) {
    const bool is_name = tokens[i - 1].is(".") || (i == 1 && tokens[0].is("SHOW"));
    const bool is_function =
        tokens[i].is_one_of("INSERT TRUNCATE") && i + 1 < tokens.size() && tokens[i + 1].is("(");
    if (!is_name && !is_function &&
        tokens[i].is_one_of("; INSERT UPDATE DELETE MERGE UPSERT INTO CREATE ALTER DROP TRUNCATE "
                            "GRANT REVOKE DENY EXEC EXECUTE COMMIT ROLLBACK SHUTDOWN KILL")) {
      return not_a_query("a query cannot hold " + quote(tokens[i].text),
                         "if that is a name, put it in quotes");
    }
  }
  return {};
}

}  // namespace

Flavor flavor_of(std::string_view product) {
  const std::string name = to_lower(product);
  const auto is_in_name = [&](std::string_view part) { return contains(name, part); };
  for (const Family& family : kFamilies) {
    if (std::ranges::any_of(split(family.names, ','), is_in_name)) return family.flavor;
  }
  return {.dialect = kStandard, .placement_of = standard_placement};
}

Flavor with_transactional_ddl(Flavor flavor) {
  if (flavor.placement_of != standard_placement) return flavor;
  flavor.placement_of = inside;
  flavor.dialect.implicit_commits = false;
  return flavor;
}

Flavor without_transactions(Flavor flavor) {
  flavor.has_transactions = false;
  flavor.placement_of = unprotected;
  flavor.dialect.implicit_commits = true;
  return flavor;
}

Result<void> check_is_query(std::string_view statement, const Flavor& flavor) {
  const Token first = sql::first_tokens(statement, 1, flavor.dialect)[0];
  if (!first.is_one_of("SELECT WITH VALUES TABLE SHOW EXPLAIN DESCRIBE (")) {
    return not_a_query("a query cannot start with " + quote(first.text),
                       "it must be a SELECT, WITH, VALUES, TABLE, SHOW, EXPLAIN or DESCRIBE");
  }
  TRY(check_words(sql::tokenize(statement, flavor.dialect)));
  if (flavor.placement_of == engines::postgres::placement_of)
    return engines::postgres::check_is_query(statement);
  if (!flavor.begin_reading.empty()) return {};
  // Where its strings and comments end is not known, so it must pass under every spelling.
  for (const Family& family : kFamilies) {
    TRY(check_words(sql::tokenize(statement, family.flavor.dialect)));
  }
  return {};
}

}  // namespace agents::drivers
