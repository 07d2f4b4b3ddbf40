#include "engines/postgres/sandbox/statistics.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/sql/commands.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "sql/postgres_family.hpp"
#include "sql/statements.hpp"

namespace agents::engines::postgres {
namespace {

// A table that we have locked, and whose row is as new as our transaction, is shielded already.
constexpr std::string_view kUnshielded = R"sql(
  WITH named (id) AS (
    SELECT coalesce(indrelid, oid) FROM pg_class LEFT JOIN pg_index ON indexrelid = oid WHERE {})
  SELECT oid::regclass FROM pg_class
  WHERE oid IN (SELECT id FROM named UNION SELECT relid FROM named, pg_partition_tree(id))
    AND oid >= 16384 AND relkind IN ('r', 'p', 'm') AND relpersistence <> 't'
    AND pg_has_role(relowner, 'USAGE') AND has_schema_privilege(relnamespace, 'USAGE')
    AND NOT (age(xmin) <= 0 AND oid IN (SELECT relation FROM pg_locks
      WHERE pid = pg_backend_pid() AND mode = 'ShareUpdateExclusiveLock' AND relation IS NOT NULL))
  ORDER BY oid)sql";

}  // namespace

Result<void> shield_statistics(Link& link, const std::set<std::string>& relations) {
  if (relations.empty()) return {};
  std::vector<std::string> names(relations.size());
  std::ranges::transform(relations, names.begin(), sql::PostgresFamilyMetadata::literal);
  const std::string filter =
      relations.contains("") ? "true" : "relname IN (" + join(names, ",") + ")";
  for (const Record& table : TRY(link.query(fmt::format(kUnshielded, filter)))) {
    auto shielded = link.attempt("ALTER TABLE ONLY " + table[0] + " RESET (no_such_option)");
    // A table with triggers pending cannot get an index either.
    if (!shielded && link.state() != "55006") return shielded;
  }
  return {};
}

bool is_analyze(std::string_view statement) {
  return sql::first_tokens(statement, 1, kDialect)[0].is_one_of("ANALYZE ANALYSE");
}

Result<void> check_analyze(Link& link, std::string_view statement) {
  const std::vector<sql::Token> tokens = sql::tokenize(statement, link.dialect());
  Command rest = Command(tokens).subspan(is_at(tokens, 1, "VERBOSE") ? 2 : 1);
  const auto take = [&](std::size_t count) {
    const Command taken = rest.first(count);
    rest = rest.subspan(count);
    return taken.empty() ? std::string_view() : sql::text_between(taken.front(), taken.back());
  };
  const auto take_list = [&] {
    const auto end = std::ranges::find(rest, ")", &sql::Token::text);
    const bool is_list = is_at(rest, 0, "(") && end != rest.end();
    return take(is_list ? static_cast<std::size_t>(end - rest.begin()) + 1 : 0);
  };
  take_list();
  for (bool more = !rest.empty(); more;) {
    if (is_at(rest, 0, "ONLY")) take(1);
    const std::string_view table = take(name_at(rest, 0).size());
    const std::string_view columns = take_list();
    TRY(columns.empty() ? link.query("SELECT $1::pg_catalog.regclass", {std::string(table)})
                        : link.query(fmt::format("SELECT {} FROM {} LIMIT 0", columns, table)));
    more = is_at(rest, 0, ",");
    if (more) take(1);
  }
  if (rest.empty()) return {};
  return fail(ErrorCode::kEngine, fmt::format("syntax error at or near \"{}\"", rest[0].text));
}

}  // namespace agents::engines::postgres
