#include "engines/postgres/sql/reached_words.hpp"

#include <algorithm>
#include <map>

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

// Takes the next word off the text. It is in lower case, quoted or not, and empty at the end.
std::string take_word(std::string_view& text) {
  const auto* start = std::ranges::find_if(text, is_word_byte);
  const auto* end = std::find_if_not(start, text.end(), is_word_byte);
  text = {end, text.end()};
  return to_lower({start, end});
}

// A name of several words goes by its first.
std::string first_word_of(std::string_view name) {
  return take_word(name);
}

}  // namespace

Result<ReachedWords> ReachedWords::of(Link& link, std::string_view script) {
  std::multimap<std::string, std::string> consequences;
  for (Record& row : TRY(link.query(kConsequences))) {
    consequences.emplace(first_word_of(row[0]), std::move(row[1]));
  }
  ReachedWords reached;
  // The empty text stands for the names that have no word.
  for (std::vector<std::string_view> texts = {"", script}; !texts.empty();) {
    const std::string word = take_word(texts.back());
    if (texts.back().empty()) texts.pop_back();
    // A dump has millions of numbers.
    if (!word.empty() && is_digit(word.front()) && !consequences.contains(word)) continue;
    if (!reached.words_.insert(word).second) continue;
    for (auto [each, end] = consequences.equal_range(word); each != end; ++each) {
      texts.emplace_back(each->second);
    }
  }
  return reached;
}

bool ReachedWords::has_one_of(std::string_view words) const {
  return std::ranges::any_of(split(words, ' '), [&](auto word) { return words_.contains(word); });
}

bool ReachedWords::has_one_starting(std::string_view prefix) const {
  const auto next = words_.lower_bound(prefix);
  return next != words_.end() && next->starts_with(prefix);
}

bool ReachedWords::may_name(std::string_view name) const {
  const std::string word = first_word_of(name);
  return words_.contains(word) || is_digit(word.front());
}

}  // namespace agents::engines::postgres
