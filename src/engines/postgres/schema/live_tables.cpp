#include "engines/postgres/schema/live_tables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/errors.hpp"
#include "base/hash.hpp"
#include "base/text.hpp"
#include "engines/postgres/client/cursor.hpp"
#include "engines/postgres/schema/names.hpp"
#include "engines/postgres/schema/reach.hpp"
#include "engines/postgres/sql/dialect.hpp"
#include "sql/exclusions.hpp"

namespace agents::engines::postgres {
namespace {

constexpr std::string_view kLiveTables = R"sql(
  SELECT c.oid, nspname, relname, relfilenode, relkind = 'm', relispopulated,
         row_security_active(c.oid), EXISTS (
    SELECT FROM pg_depend WHERE refclassid = 'pg_proc'::regclass AND objid IN (
      SELECT indexrelid FROM pg_index WHERE indrelid = c.oid
      UNION ALL SELECT oid FROM pg_statistic_ext WHERE stxrelid = c.oid)),
    {}, pg_has_role(relowner, 'USAGE'), {}
  FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
  WHERE relkind IN ('r', 'm') AND {})sql";

// What the text of a table's values depends on, beyond its rows: enums' labels, composite types'
// fields, extensions' versions, and for types such as regclass the names of other objects.
constexpr const char* kTypeShapes = R"sql(
  WITH RECURSIVE used (relation, type) AS (
    SELECT attrelid, atttypid FROM pg_attribute WHERE attrelid = ANY ($1) AND attnum > 0
    UNION
    SELECT relation, part FROM used JOIN pg_type t ON t.oid = type, LATERAL (
      VALUES (typelem), (typbasetype)
      UNION ALL SELECT rngsubtype FROM pg_range WHERE t.oid IN (rngtypid, rngmultitypid)
      UNION ALL SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0
    ) parts (part))
  SELECT relation, string_agg(concat(type, CASE
    WHEN typtype = 'e' THEN
      (SELECT array_agg((oid, enumlabel) ORDER BY oid) FROM pg_enum WHERE enumtypid = type)::text
    WHEN typtype = 'c' THEN
      (SELECT array_agg(atttypid ORDER BY attnum) FROM pg_attribute WHERE attrelid = typrelid)::text
    WHEN typname ~ '^(reg|aclitem$)' THEN $2
    WHEN typtype = 'b' AND type >= 16384 THEN
      (SELECT array_agg(extversion ORDER BY oid) FROM pg_extension)::text END), ' ' ORDER BY type),
    bool_or(typname ~ '^reg' AND type < 16384)
  FROM used JOIN pg_type t ON t.oid = type GROUP BY relation)sql";

constexpr const char* kColumns = R"sql(
  SELECT attrelid, attname, format_type(atttypid, atttypmod), coalesce(nullif(typbasetype, 0), atttypid),
         atthasmissing, (attmissingval::text::text[])[1], attnum,
         array_position(conkey, attnum), cardinality(conkey)
  FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
  LEFT JOIN pg_constraint ON conrelid = attrelid AND contype = 'p'
  WHERE attrelid = ANY ($1) AND attnum > 0 AND attgenerated = '' ORDER BY attrelid, attnum)sql";

std::size_t number_in(const std::string& text) {
  return static_cast<std::size_t>(parse_integer(text).value_or(0));
}

// Until list_tables() is done with it, a table's note collects its shape.
Result<void> add_columns(Link& link, const std::string& oids,
                         std::map<std::string, LiveTable>& tables) {
  // Not every conversion to UTF-8 can be taken back, so rows stay in the database's encoding.
  std::string charset = link.reported("server_encoding");
  if (charset == link.reported("client_encoding")) charset.clear();
  for (const Record& row : TRY(link.query(kColumns, {oids}))) {
    rows::Table& table = tables.at(row[0]).stored;
    if (!row[7].empty()) {
      table.key.resize(number_in(row[8]), SIZE_MAX);
      table.key.at(number_in(row[7]) - 1) = table.columns.size();
    }
    table.columns.push_back({row[1], row[2], kind_of(static_cast<Oid>(number_in(row[3])))});
    if (row[4] == "t") table.columns.back().filler = row[5];
    table.columns.back().charset = charset;
    table.note += fmt::format(" {} {}", row[6], row[2]);
  }
  return {};
}

// A partition is excluded with the table that it is a part of.
Result<void> mark_excluded(Link& link, const std::string& oids, const Scope& scope,
                           std::map<std::string, LiveTable>& tables) {
  if (scope.excludes.empty()) return {};
  std::map<std::string, std::vector<std::string>> names;
  for (const Record& row : TRY(link.query(R"sql(
    SELECT id, nspname, relname FROM unnest($1::oid[]) id
    JOIN pg_class c ON c.oid = ANY (id || ARRAY(SELECT relid::oid FROM pg_partition_ancestors(id)))
    JOIN pg_namespace n ON n.oid = relnamespace)sql",
                                          {oids}))) {
    names[row[0]].push_back(display_name(row[1], row[2]));
    names[row[0]].push_back(row[1] + "." + row[2]);
  }
  for (const auto& [oid, all] : names)
    tables.at(oid).stored.excluded = sql::is_excluded(all, scope);
  return {};
}

}  // namespace

std::string LiveTable::column_list() const {
  std::vector<std::string> names;
  names.reserve(stored.columns.size());
  for (const rows::Column& column : stored.columns) names.push_back(kDialect.quote(column.name));
  return join(names, ", ");
}

std::string LiveTable::charset() const {
  return stored.columns.empty() ? "" : stored.columns.front().charset;
}

std::string LiveTable::copy_options() const {
  return charset().empty() ? "" : "(ENCODING " + kDialect.quote(charset()) + ")";
}

std::string oid_of(const rows::Table& table) {
  return table.note.substr(0, table.note.find(' '));
}

Result<std::vector<LiveTable>> list_tables(Link& link, const Scope& scope,
                                           const std::string& catalogs) {
  std::map<std::string, LiveTable> by_oid;
  std::vector<std::string> ids;
  const std::string query =
      fmt::format(kLiveTables, kIsReadable, kIsLockable, is_listed_table(link));
  for (const Record& row : TRY(link.query(query))) {
    by_oid[row[0]] = {.stored = {.name = display_name(row[1], row[2]), .note = row[3]},
                      .oid = ids.emplace_back(row[0]),
                      .sql_name = qualified_name(row[1], row[2]),
                      .is_view = row[4] == "t",
                      .populated = row[5] == "t",
                      .readable = row[8] == "t",
                      .owned = row[9] == "t",
                      .writable = row[9] == "t" || (row[10] == "t" && row[4] != "t"),
                      .hides_rows = row[6] == "t",
                      .calls_functions = row[7] == "t"};
  }
  const std::string oids = oid_array(ids);
  TRY(add_columns(link, oids, by_oid));
  TRY(mark_excluded(link, oids, scope, by_oid));
  for (const Record& row : TRY(link.query(kTypeShapes, {oids, catalogs}))) {
    by_oid.at(row[0]).stored.note += row[1];
    by_oid.at(row[0]).names_objects = row[2] == "t";
  }
  std::vector<LiveTable> tables;
  for (auto& [oid, table] : by_oid) {
    rows::Table& stored = table.stored;
    if (std::ranges::count(stored.key, SIZE_MAX) > 0) stored.key.clear();  // A part is generated.
    stored.excluded = stored.excluded || !table.readable;
    stored.note = fmt::format("{} {}", oid, to_hex(Fingerprint::of(stored.note).view()));
    tables.push_back(std::move(table));
  }
  std::ranges::sort(tables, {}, [](const LiveTable& table) { return std::tie(table.stored.name); });
  return tables;
}

}  // namespace agents::engines::postgres
