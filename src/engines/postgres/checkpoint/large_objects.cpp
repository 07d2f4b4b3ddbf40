#include "engines/postgres/checkpoint/large_objects.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "sql/exclusions.hpp"

namespace agents::engines::postgres {
namespace {

using rows::ValueKind;

constexpr std::size_t kBlockBytes = std::size_t{32} << 10U;
constexpr std::size_t kMeanPieceBytes = std::size_t{64} << 10U;

constexpr std::string_view kLargeObjects = R"sql(
  SELECT oid, lomowner, acl, current_setting('is_superuser')::bool OR
         coalesce(readable AND (writable OR pg_has_role(lomowner, 'USAGE')), false) AS covered
  FROM pg_largeobject_metadata, coalesce(lomacl, acldefault('L', lomowner)) acl, LATERAL (
    SELECT bool_or(privilege_type = 'SELECT'), bool_or(privilege_type = 'UPDATE')
    FROM aclexplode(acl) WHERE grantee = 0 OR pg_has_role(grantee, 'USAGE')
  ) rights (readable, writable))sql";

// The rows of LargeObjects::list.
std::string list_of_covered() {
  return fmt::format(R"sql(
    SELECT oid, (SELECT lo_lseek64(file, 0, 2) + lo_close(file)
                 FROM lo_open(oid, x'40000'::int) file) AS size,
           pg_get_userbyid(lomowner), acl, obj_description(oid, 'pg_largeobject')
    FROM ({}) objects WHERE covered ORDER BY oid OFFSET 0)sql",
                     kLargeObjects);
}

// The rows of LargeObjects::blocks.
std::string blocks_of_covered() {
  return fmt::format(R"sql(
    SELECT oid, start, data FROM ({0}) objects,
      LATERAL (SELECT generate_series(0, size - 1, {1})) starts (start), lo_get(oid, start, {1}) data
    WHERE rtrim(data, '\x00') <> '')sql",
                     list_of_covered(), kBlockBytes);
}

// Whether a piece ends after a row depends on that row alone.
Result<void> store_rows(Link& link, const std::string& query, const rows::Snapshot& earlier,
                        rows::Table& table, const Job& job) {
  const rows::Table* before = earlier.table(table.name);
  rows::PieceWriter writer(before == nullptr ? std::span<const rows::Piece>() : before->pieces,
                           job);
  TRY(link.copy_out("COPY (" + query + ") TO STDOUT", [&](std::string_view line) -> Result<void> {
    TRY(writer.add(line));
    rows::RowSum row;
    row.add(line);
    return row.hash[0] % kMeanPieceBytes < row.bytes ? writer.cut() : Result<void>();
  }));
  TRY(writer.cut());
  table.pieces = TRY(writer.finish());
  return {};
}

bool are_large_objects_excluded(const Scope& scope) {
  const std::vector names = {std::string(LargeObjects::kBlocks), std::string(LargeObjects::kList)};
  return sql::is_excluded(names, scope);
}

}  // namespace

Result<LargeObjects> LargeObjects::read(Link& link, const rows::Snapshot& earlier, const Job& job) {
  const rows::Column oid{"oid", "oid", ValueKind::kInteger};
  const bool excluded = are_large_objects_excluded(job.scope);
  LargeObjects objects{.blocks = {.name = std::string(kBlocks),
                                  .columns = {oid,
                                              {"offset", "bigint", ValueKind::kInteger},
                                              {"data", "bytea", ValueKind::kHexBytes}},
                                  .key = {0, 1},
                                  .excluded = excluded},
                       .list = {.name = std::string(kList),
                                .columns = {oid,
                                            {"size", "bigint", ValueKind::kInteger},
                                            {"owner", "name"},
                                            {"privileges", "aclitem[]"},
                                            {"comment", "text"}},
                                .key = {0},
                                .excluded = excluded}};
  if (excluded || TRY(link.query("SELECT FROM pg_largeobject_metadata LIMIT 1")).empty()) {
    return objects;
  }
  objects.list.note = TRY(link.record(fmt::format(
      "SELECT string_agg(oid::text, ' ') FROM ({}) objects", uncovered_large_objects())))[0];
  const std::string headline = "cannot read the large objects";
  TRY(retitled(store_rows(link, list_of_covered(), earlier, objects.list, job), headline));
  TRY(retitled(store_rows(link, blocks_of_covered(), earlier, objects.blocks, job), headline));
  return objects;
}

void LargeObjects::add_to(rows::Snapshot& snapshot) const {
  for (const rows::Table* table : {&blocks, &list}) {
    snapshot.tables.insert(
        std::ranges::lower_bound(snapshot.tables, table->name, {}, &rows::Table::name), *table);
  }
}

Result<std::uint64_t> measure_large_objects(Link& link, const Scope& scope) {
  if (are_large_objects_excluded(scope)) return 0;
  const Record sum = TRY(link.record("SELECT sum(size) FROM (" + list_of_covered() + ") objects"));
  return static_cast<std::uint64_t>(parse_integer(sum[0]).value_or(0));
}

std::string uncovered_large_objects() {
  return fmt::format("SELECT oid FROM ({}) objects WHERE NOT covered", kLargeObjects);
}

}  // namespace agents::engines::postgres
