#include "engines/postgres/sandbox/sequence_reach.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "engines/postgres/sql/reached_words.hpp"

namespace agents::engines::postgres {
namespace {

// The tables with a default or an identity that draws on such a sequence, and an empty name for
// each such sequence. $1 says whether the login's own count.
constexpr const char* kDrawingTables = R"sql(
  WITH unshielded AS (
    SELECT oid FROM pg_class WHERE relkind = 'S' AND relpersistence <> 't'
      AND ($1 OR NOT pg_has_role(relowner, 'USAGE') OR NOT has_schema_privilege(relnamespace, 'USAGE')))
  SELECT '' FROM unshielded
  UNION SELECT relname FROM pg_class WHERE oid IN (
    SELECT refobjid FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid IN (TABLE unshielded)
    UNION ALL
    SELECT adrelid FROM pg_attrdef d JOIN pg_depend ON (classid, objid) = (d.tableoid, d.oid)
    WHERE refobjid IN (TABLE unshielded)
    UNION ALL
    SELECT attrelid FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE typdefault ~ '\('))sql";

}  // namespace

Result<bool> may_move_sequences(Link& link, std::string_view script, Unshielded which) {
  const Records tables = TRY(link.query(kDrawingTables, {which == Unshielded::kAll ? "t" : "f"}));
  if (std::ranges::count(tables, Record{""}) == 0) return false;
  const ReachedWords reached = TRY(ReachedWords::of(link, script));
  const auto is_named = [&](const Record& table) {
    return !table[0].empty() && reached.may_name(table[0]);
  };
  return reached.has_one_of("nextval setval execute") ||
         (reached.has_one_of("insert merge copy default") && std::ranges::any_of(tables, is_named));
}

}  // namespace agents::engines::postgres
