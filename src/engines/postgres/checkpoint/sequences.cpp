#include "engines/postgres/checkpoint/sequences.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/lock.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/schema/reach.hpp"

namespace agents::engines::postgres {
namespace {

constexpr std::string_view kUnused = "before ";
constexpr std::size_t kSequencesPerQuery = 200;

// A table uses a sequence through a column that owns it, or through a default.
constexpr std::string_view kSequences = R"sql(
  WITH uses (sequence, relation) AS (
    SELECT objid, refobjid FROM pg_depend
    WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_class'::regclass AND refobjsubid > 0
    UNION
    SELECT refobjid, adrelid FROM pg_attrdef d
    JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = d.oid),
  users (sequence, tables) AS (
    SELECT sequence, string_agg(id::text, ' ') FROM uses JOIN pg_sequence ON seqrelid = sequence,
    LATERAL (SELECT relation UNION SELECT relid FROM pg_partition_tree(relation)) parts (id) GROUP BY 1)
  SELECT c.oid, nspname, relname, tables, pg_has_role(relowner, 'USAGE'),
         has_table_privilege(c.oid, 'UPDATE'),
         has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(n.oid, 'USAGE'),
         (SELECT seqincrement FROM pg_sequence WHERE seqrelid = c.oid)
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace LEFT JOIN users ON sequence = c.oid
  WHERE relkind = 'S' AND {} AND (pg_has_role(relowner, 'USAGE') OR NOT EXISTS (
    SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_class'::regclass, c.oid, 'e'))))sql";

Result<void> read_some_values(Link& link, std::span<Sequence> sequences) {
  std::vector<std::string> values;
  for (const Sequence& sequence : sequences) {
    values.push_back(
        fmt::format("(SELECT concat(CASE WHEN NOT is_called THEN '{}' END, last_value) FROM {})",
                    kUnused, sequence.sql_name));
  }
  return aside(link, [&]() -> Result<void> {
    auto sequence = sequences.begin();
    for (std::string& value : TRY(link.record("SELECT " + join(values, ",")))) {
      (sequence++)->value = std::move(value);
    }
    return {};
  });
}

Result<void> read_values(Link& link, std::span<Sequence> sequences) {
  while (!sequences.empty()) {
    const std::size_t count = std::min(sequences.size(), kSequencesPerQuery);
    TRY(read_some_values(link, sequences.first(count)));
    sequences = sequences.subspan(count);
  }
  return {};
}

}  // namespace

Result<std::vector<Sequence>> read_sequences(Link& link, const std::vector<LiveTable>& tables) {
  std::set<std::string> excluded;
  for (const LiveTable& table : tables) {
    if (table.stored.excluded) excluded.insert(table.oid);
  }
  std::vector<Sequence> sequences;
  std::vector<Sequence> unreadable;
  for (const Record& row : TRY(link.query(fmt::format(kSequences, is_reached_schema(link))))) {
    Sequence sequence{.name = display_name(row[1], row[2]),
                      .oid = row[0],
                      .sql_name = qualified_name(row[1], row[2]),
                      .excluded = row[6] != "t",
                      .owned = row[4] == "t",
                      .settable = row[5] == "t",
                      .increment = parse_integer(row[7]).value_or(1)};
    for (const std::string_view user : split(row[3], ' ')) {
      if (excluded.contains(sequence.users.emplace_back(user))) sequence.excluded = true;
    }
    (row[6] == "t" ? sequences : unreadable).push_back(std::move(sequence));
  }
  TRY(read_values(link, sequences));
  std::ranges::move(unreadable, std::back_inserter(sequences));
  std::ranges::sort(sequences, {}, &Sequence::name);
  return sequences;
}

std::vector<rows::Counter> to_counters(const std::vector<Sequence>& sequences) {
  std::vector<rows::Counter> counters;
  counters.reserve(sequences.size());
  for (const Sequence& sequence : sequences) {
    counters.push_back({sequence.name, sequence.excluded ? "" : sequence.value});
  }
  return counters;
}

Result<bool> sequences_stand_at(Link& link, const std::vector<rows::Counter>& counters) {
  std::map<std::string, std::string> sql_names;
  for (const Record& row : TRY(link.query(R"sql(
    SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind = 'S')sql"))) {
    sql_names[display_name(row[0], row[1])] = qualified_name(row[0], row[1]);
  }
  std::vector<rows::Counter> covered;
  std::vector<Sequence> sequences;
  for (const rows::Counter& counter : counters) {
    if (counter.value.empty()) continue;
    const auto found = sql_names.find(counter.name);
    if (found == sql_names.end()) return false;
    covered.push_back(counter);
    sequences.push_back({.name = counter.name, .sql_name = found->second});
  }
  TRY(read_values(link, sequences));
  return to_counters(sequences) == covered;
}

Position Position::of(const std::string& value) {
  const bool unused = value.starts_with(kUnused);
  return {parse_integer(value.substr(unused ? kUnused.size() : 0)).value_or(0), !unused};
}

std::string further(const std::string& one, const std::string& other, bool descends) {
  if (one.empty() || other.empty()) return one.empty() ? other : one;
  const Position left = Position::of(one);
  const Position right = Position::of(other);
  if (left.number == right.number) return left.is_called ? one : other;
  return (left.number < right.number) == descends ? one : other;
}

std::string setval_of(const Sequence& sequence, const std::string& value,
                      const std::string& condition) {
  const Position position = Position::of(value);
  return fmt::format("SELECT pg_catalog.setval({}, {}, {}){};", sequence.oid, position.number,
                     position.is_called,
                     condition.empty() ? "" : " FROM " + sequence.sql_name + " WHERE " + condition);
}

Result<void> shield_sequences(Link& link) {
  return link.run(TRY(link.record(R"sql(
    SELECT string_agg(format('ALTER SEQUENCE %s INCREMENT %s', oid::regclass, seqincrement), ';'
                      ORDER BY oid)
    FROM pg_sequence JOIN pg_class ON oid = seqrelid
    WHERE relpersistence <> 't' AND pg_has_role(relowner, 'USAGE')
      AND has_schema_privilege(relnamespace, 'USAGE'))sql"))[0]);
}

}  // namespace agents::engines::postgres
