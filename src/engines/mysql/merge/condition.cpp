#include "engines/mysql/merge/condition.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/schema/inventory.hpp"
#include "engines/mysql/sql/hazards.hpp"
#include "engines/mysql/sql/statement_kinds.hpp"
#include "sql/condition.hpp"

namespace agents::engines::mysql {

Result<void> check_condition(const Address& address, const std::string& condition) {
  TRY(sql::check_one_expression(condition, kDialect, "INTO"));
  const std::string query = "SELECT " + condition;
  const Tokens tokens = sql::tokenize(query, kDialect);
  if (moves_sequence(tokens)) return sql::unusable_condition("it moves a sequence");
  const Hazards hazards = TRY(Hazards::load(*TRY(Link::open(address))));
  if (std::string escape = hazards.escape_in(tokens); !escape.empty())
    return sql::unusable_condition(std::move(escape));
  const std::string way_out = hazards.way_out(tokens);
  return way_out.empty() ? Result<void>()
                         : sql::unusable_condition(quote(way_out) + " leads out of the database");
}

// It reads times in the zone that a query has.
Result<std::vector<bool>> evaluate_condition(Link& link, const ScratchTable& rows,
                                             const std::string& alias,
                                             const std::string& condition) {
  TRY(link.run("COMMIT"));
  TRY(link.run("SET SESSION TRANSACTION READ ONLY"));
  TRY(link.run("SET time_zone = DEFAULT"));
  const auto answers =
      link.records(fmt::format("SELECT (\n{}\n) IS TRUE FROM {} AS {} ORDER BY {}", condition,
                               rows.name(), quote_name(alias), ScratchTable::kOrdinal));
  TRY(link.run("ROLLBACK"));
  TRY(link.run("SET SESSION TRANSACTION READ WRITE"));
  TRY(pin_settings(link));
  if (!answers) {
    const Error& error = answers.error();
    if (!is_refusal(error) && error.code != ErrorCode::kReadOnly) return Failure(error);
    return sql::unusable_condition(error.cause.empty() ? error.message : error.cause);
  }
  std::vector<bool> holds;
  for (const Record& answer : *answers) holds.push_back(answer.at(0) == "1");
  return holds;
}

}  // namespace agents::engines::mysql
