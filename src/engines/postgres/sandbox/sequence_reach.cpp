#include "engines/postgres/sandbox/sequence_reach.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::engines::postgres {
namespace {

// Each row has a name, and the text that using it may set off. DDL sets off the event triggers.
constexpr const char* kConsequences = R"sql(
  SELECT proname::text, concat(prosrc, ' ', pg_get_function_sqlbody(oid)) FROM pg_proc p
  WHERE oid >= 16384 AND (provolatile = 'v' OR NOT EXISTS (
    SELECT FROM pg_depend WHERE (classid, objid, deptype) = (p.tableoid, p.oid, 'e')))
  UNION ALL SELECT relname, pg_get_ruledef(r.oid) FROM pg_rewrite r
    JOIN pg_class c ON c.oid = ev_class WHERE c.oid >= 16384
  UNION ALL SELECT relname, proname FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid
    JOIN pg_proc p ON p.oid = tgfoid WHERE NOT tgisinternal
  UNION ALL SELECT p.relname, concat(c.relname, CASE WHEN 'd' IN (confdeltype, confupdtype) THEN ' default' END)
    FROM pg_constraint JOIN pg_class p ON p.oid = confrelid JOIN pg_class c ON c.oid = conrelid
    WHERE confdeltype NOT IN ('a', 'r') OR confupdtype NOT IN ('a', 'r')
  UNION ALL SELECT p.relname, c.relname FROM pg_inherits
    JOIN pg_class p ON p.oid = inhparent JOIN pg_class c ON c.oid = inhrelid
  UNION ALL SELECT relname, regexp_replace(pg_get_expr(adbin, adrelid), '^nextval\(''[^'']*''::regclass\)$', '')
    FROM pg_attrdef JOIN pg_class c ON c.oid = adrelid
  UNION ALL SELECT verb, proname FROM pg_event_trigger JOIN pg_proc p ON p.oid = evtfoid,
    unnest('{alter,comment,create,drop,grant,import,into,refresh,reindex,revoke,security}'::text[]) verb
    WHERE evtenabled <> 'D')sql";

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

// In lower case, quoted or not. A name of several words goes by its first.
std::vector<std::string> words_in(std::string_view text) {
  std::string spaced = to_lower(text);
  std::ranges::replace_if(spaced, [](char c) { return !is_word_byte(c); }, ' ');
  std::vector<std::string> words;
  for (const std::string_view word : split(spaced, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

std::string first_word_of(std::string_view name) {
  const std::vector<std::string> words = words_in(name);
  return words.empty() ? "" : words.front();
}

Result<std::set<std::string>> words_reached(Link& link, std::string_view script) {
  std::multimap<std::string, std::string> consequences;
  for (Record& row : TRY(link.query(kConsequences))) {
    consequences.emplace(first_word_of(row[0]), std::move(row[1]));
  }
  std::set<std::string> reached;
  std::vector<std::string> waiting = words_in(script);
  waiting.emplace_back();  // For the names that have no word.
  while (!waiting.empty()) {
    const auto [word, is_new] = reached.insert(std::move(waiting.back()));
    waiting.pop_back();
    if (!is_new) continue;
    for (auto [each, end] = consequences.equal_range(*word); each != end; ++each) {
      std::ranges::move(words_in(each->second), std::back_inserter(waiting));
    }
  }
  return reached;
}

}  // namespace

Result<bool> may_move_sequences(Link& link, std::string_view script, Unshielded which) {
  const Records tables = TRY(link.query(kDrawingTables, {which == Unshielded::kAll ? "t" : "f"}));
  if (std::ranges::count(tables, Record{""}) == 0) return false;
  const std::set<std::string> reached = TRY(words_reached(link, script));
  const auto reaches = [&](std::string_view words) {
    return std::ranges::any_of(words_in(words),
                               [&](const auto& word) { return reached.contains(word); });
  };
  const auto is_named = [&](const Record& table) {
    return !table[0].empty() && reached.contains(first_word_of(table[0]));
  };
  return reaches("nextval setval execute") ||
         (reaches("insert merge copy default") && std::ranges::any_of(tables, is_named));
}

}  // namespace agents::engines::postgres
