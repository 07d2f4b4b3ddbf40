#include "engines/postgres/checkpoint/write_forecast.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "engines/postgres/sandbox/sequence_reach.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "engines/postgres/sql/reached_words.hpp"
#include "engines/postgres/sql/script_analysis.hpp"
#include "sql/script_plan.hpp"

namespace agents::engines::postgres {
namespace {

constexpr std::string_view kAltering = "alter drop truncate lock cluster reindex refresh";
// These act on all rows, whatever the snapshot, or beyond the transaction.
constexpr std::string_view kLasting = "create execute program dblink dblink_exec";
// Only these can meet a row that another transaction has written since the snapshot.
constexpr std::string_view kRewriting = "update delete merge conflict share";

Result<bool> needs_one_plain_transaction(Link& link, const std::string& script) {
  sql::Statements statements = TRY(sql::split_statements(script, link.dialect()));
  Routines routines;
  if (std::ranges::any_of(statements, may_commit, &sql::Statement::text)) TRY(routines.load(link));
  const auto is_inside = [](const sql::Statement& statement) {
    return statement.need == sql::Need::kNothing &&
           placement_of(statement.text) == sql::Placement::kInside;
  };
  return foresee(statements, routines, link.dialect()).isolation.empty() &&
         std::ranges::all_of(statements, is_inside);
}

}  // namespace

Result<WriteForecast> WriteForecast::of(Link& link, std::optional<std::string_view> script) {
  WriteForecast forecast;
  if (!script) return forecast;
  const std::string text = TRY(sql::decode_script(*script, link.dialect()));
  const ReachedWords words = TRY(ReachedWords::of(link, text));
  forecast.fits = TRY(needs_one_plain_transaction(link, text)) &&
                  !words.has_one_starting("pg_advisory_") &&
                  !words.has_one_starting("pg_try_advisory_") &&
                  TRY(link.record("SHOW default_transaction_isolation"))[0] != "serializable";
  const bool alters = words.has_one_of(kAltering);
  forecast.may_repeat =
      !alters && !words.has_one_of(kLasting) &&
      !(words.has_one_of(kRewriting) && TRY(may_move_sequences(link, text, Unshielded::kAll)));
  for (const Record& table : TRY(link.query("SELECT oid, relname FROM pg_catalog.pg_class WHERE "
                                            "relkind IN ('r', 'p') AND oid >= 16384"))) {
    if (words.may_name(table[1])) forecast.written.insert(table[0]);
  }
  if (alters) forecast.altered = forecast.written;
  return forecast;
}

}  // namespace agents::engines::postgres
