#include "engines/postgres/restore/keys.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/restore/row_statement.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

constexpr const char* kKeyColumns = R"sql(
  SELECT id, attname, EXISTS (
      SELECT FROM pg_index WHERE indrelid = id AND (indisunique OR indisexclusion) AND (
        attnum = ANY (indkey) OR EXISTS (SELECT FROM pg_depend WHERE
          (classid, objid, refobjid, refobjsubid) = ('pg_class'::regclass, indexrelid, id, attnum)))),
    attnum = ANY (best), attidentity = 'a', NOT attnotnull AND NOT typnotnull, typcategory,
    EXISTS (SELECT FROM pg_index WHERE indrelid = id AND NOT indimmediate)
  FROM unnest($1::oid[]) id JOIN pg_attribute ON attrelid = id AND attnum > 0
  JOIN pg_type t ON t.oid = atttypid LEFT JOIN LATERAL (
    SELECT (indkey::int2[])[0:indnkeyatts - 1] FROM pg_index
    WHERE indrelid = id AND indisunique AND indpred IS NULL AND indexprs IS NULL
    ORDER BY EXISTS (SELECT FROM pg_depend WHERE refobjid = indexrelid AND deptype = 'n'
                       AND refclassid = 'pg_class'::regclass) DESC, indexrelid LIMIT 1) keys (best) ON true)sql";

constexpr const char* kReferences = R"sql(
  SELECT child, parent, c.attname, p.attname, NOT ARRAY[confdeltype, confupdtype] <@ '{a,r}'
  FROM pg_constraint,
    LATERAL (SELECT conrelid UNION SELECT relid FROM pg_partition_tree(conrelid)) children (child),
    LATERAL (SELECT confrelid UNION SELECT relid FROM pg_partition_tree(confrelid)) parents (parent),
    unnest(conkey, confkey) pairs (ours, theirs), pg_attribute c, pg_attribute p
  WHERE contype = 'f' AND conparentid = 0 AND (c.attrelid, c.attnum) = (conrelid, ours)
    AND (p.attrelid, p.attnum) = (confrelid, theirs)
    AND (child = ANY ($1::oid[]) OR parent = ANY ($1::oid[]))
    AND NOT EXISTS (SELECT FROM pg_class WHERE oid IN (child, parent) AND relkind = 'p'))sql";

// Empty if the type has no such value.
std::string spare_value(const LiveTable& table, const rows::Column& column,
                        std::string_view category, bool high) {
  const std::string name = kDialect.quote(column.name);
  // The margin is for the target's values, which may lie a little beyond the present ones.
  const auto beyond = [&](std::string_view unit) {
    return fmt::format("(SELECT {}({}) FROM ONLY {}) {} (1000 + {}){}", high ? "max" : "min", name,
                       table.sql_name, high ? "+" : "-", RowStatement::kRowNumber, unit);
  };
  if (category == "N") return beyond("");
  if (category == "D") return beyond(" * interval '1 day'");
  if (category == "B") return high ? "false" : "true";
  if (category == "S" && high) return "left(md5(was.ctid::text), 12) || was." + name;
  return category == "S" || column.type == "uuid" ? "md5(was.ctid::text)" : "";
}

}  // namespace

Result<Keys> Keys::read(Link& link, std::span<const RowSync> tables) {
  std::vector<std::string> oids;
  for (const RowSync& table : tables) oids.push_back(table.live->oid);
  Keys keys;
  for (const Record& row : TRY(link.query(kKeyColumns, {oid_array(oids)}))) {
    keys.columns_[{row[0], row[1]}] = {row[2] == "t", row[3] == "t", row[4] == "t", row[5] == "t",
                                       row[6]};
    if (row[7] == "t") keys.deferrable_.insert(row[0]);
  }
  for (const Record& row : TRY(link.query(kReferences, {oid_array(oids)}))) {
    keys.references_.push_back({row[0], row[1], row[2], row[3], row[4] == "t"});
  }
  return keys;
}

RowChanges::Pairing Keys::pairing(const RowSync& table) const {
  std::vector<std::size_t> key = table.target->key;
  if (key.empty()) key = those(*table.live, &Column::identifies);
  std::ranges::copy(those(*table.live, &Column::is_constant), std::back_inserter(key));
  return key;
}

RowChanges::Pairing Keys::strict_pairing(const RowSync& table) const {
  return those(*table.live, &Column::is_unique);
}

std::string Keys::spare_values(const RowChanges& changes, Spare spare) const {
  const LiveTable& table = changes.table();
  const bool high = spare == Spare::kNullOrHigh;
  std::vector<std::string> assignments;
  for (const std::size_t index : changes.updated_columns()) {
    const Column& traits = column(table, index);
    const rows::Column& stored = table.stored.columns[index];
    const std::string value =
        high && traits.is_nullable ? "NULL" : spare_value(table, stored, traits.category, high);
    if (!traits.is_unique || value.empty()) continue;
    assignments.push_back(
        fmt::format("{} = ({})::{}", kDialect.quote(stored.name), value, stored.type));
  }
  return join(assignments, ", ");
}

const Keys::Column& Keys::column(const LiveTable& table, std::size_t index) const {
  return columns_.at({table.oid, table.stored.columns[index].name});
}

std::vector<std::size_t> Keys::those(const LiveTable& table, bool Column::* property) const {
  std::vector<std::size_t> indexes;
  for (std::size_t i = 0; i < table.stored.columns.size(); ++i) {
    if (column(table, i).*property) indexes.push_back(i);
  }
  return indexes;
}

}  // namespace agents::engines::postgres
