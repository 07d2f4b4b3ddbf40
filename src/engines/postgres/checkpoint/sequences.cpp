#include "engines/postgres/checkpoint/sequences.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/checkpoint/lock.hpp"
#include "engines/postgres/schema/names.hpp"

namespace agents::engines::postgres {
namespace {

constexpr std::string_view kUnused = "before ";
constexpr std::size_t kSequencesPerQuery = 200;

// A table uses a sequence through a column that owns it, or through a default.
constexpr std::string_view kSequences = R"sql(
  WITH excluded (id) AS (
    SELECT unnest($1::oid[]) UNION SELECT relid FROM unnest($1::oid[]) id, pg_partition_ancestors(id))
  SELECT c.oid, nspname, relname, c.oid IN (
    SELECT objid FROM pg_depend JOIN excluded ON id = refobjid WHERE classid = 'pg_class'::regclass
    UNION ALL
    SELECT refobjid FROM pg_attrdef d JOIN excluded ON id = adrelid
    JOIN pg_depend ON classid = 'pg_attrdef'::regclass AND objid = d.oid)
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE relkind = 'S' AND {} AND (pg_has_role(relowner, 'USAGE') OR NOT EXISTS (
    SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_class'::regclass, c.oid, 'e'))))sql";

}  // namespace

Result<std::vector<Sequence>> read_sequences(Link& link, const std::vector<LiveTable>& tables) {
  std::vector<std::string> excluded;
  for (const LiveTable& table : tables) {
    if (table.stored.excluded) excluded.push_back(table.oid);
  }
  std::vector<Sequence> sequences;
  for (const Record& row :
       TRY(link.query(fmt::format(kSequences, kIsUserSchema), {"{" + join(excluded, ",") + "}"}))) {
    sequences.push_back({.name = display_name(row[1], row[2]),
                         .oid = row[0],
                         .sql_name = qualified_name(row[1], row[2]),
                         .excluded = row[3] == "t"});
  }
  std::ranges::sort(sequences, {}, &Sequence::name);
  for (std::size_t first = 0; first < sequences.size(); first += kSequencesPerQuery) {
    std::vector<std::string> values;
    for (std::size_t i = first; i < std::min(first + kSequencesPerQuery, sequences.size()); ++i) {
      values.push_back(
          fmt::format("(SELECT concat(CASE WHEN NOT is_called THEN '{}' END, last_value) FROM {})",
                      kUnused, sequences[i].sql_name));
    }
    TRY(aside(link, [&]() -> Result<void> {
      std::size_t i = first;
      for (std::string& value : TRY(link.record("SELECT " + join(values, ",")))) {
        sequences[i++].value = std::move(value);
      }
      return {};
    }));
  }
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

Result<void> set_sequence(Link& link, const Sequence& sequence, const std::string& value) {
  const bool unused = value.starts_with(kUnused);
  TRY(link.run("ALTER SEQUENCE " + sequence.sql_name + " RESTART"));
  TRY(link.query("SELECT setval($1, $2, $3)",
                 {sequence.oid, value.substr(unused ? kUnused.size() : 0), unused ? "f" : "t"}));
  return {};
}

// They outlive a rollback, unless the transaction has given the sequence new storage. Any ALTER
// SEQUENCE that could change its values does that.
Result<void> shield_sequences(Link& link) {
  return link.run(TRY(link.record(R"sql(
    SELECT string_agg(format('ALTER SEQUENCE %s INCREMENT %s', oid::regclass, seqincrement), ';'
                      ORDER BY oid)
    FROM pg_sequence JOIN pg_class ON oid = seqrelid
    WHERE relpersistence <> 't' AND pg_has_role(relowner, 'USAGE'))sql"))[0]);
}

Result<bool> can_shield_sequences(Link& link) {
  return TRY(link.query(R"sql(
    SELECT FROM pg_class WHERE relkind = 'S' AND relpersistence <> 't' AND (
      NOT pg_has_role(relowner, 'USAGE') OR EXISTS (
        SELECT FROM pg_event_trigger WHERE evtenabled <> 'D' AND starts_with(evtevent, 'ddl_command')
          AND coalesce('ALTER SEQUENCE' = ANY (evttags), true))) LIMIT 1)sql"))
      .empty();
}

}  // namespace agents::engines::postgres
