#include "engines/duckdb/merge/edits.hpp"

#include <algorithm>

#include "engines/duckdb/client/appender.hpp"
#include "engines/duckdb/merge/fields.hpp"
#include "rows/row_text.hpp"

namespace agents::engines::duckdb {
namespace {

using rows::MergedColumn;

constexpr std::array kSides = {Role::kOurs, Role::kTheirs};

std::vector<const MergedColumn*> stored_in_result(const rows::TableMerge& merge) {
  std::vector<const MergedColumn*> columns;
  for (const MergedColumn& column : merge.columns()) {
    if (column.kept && column.definition().stored) columns.push_back(&column);
  }
  return columns;
}

// Into the table `edited_fields`.
Result<void> spool_fields(const Workbench& bench, TableVersions& versions, rows::TableMerge& merge,
                          std::size_t width) {
  std::string columns;
  for (std::size_t i = 0; i < width; ++i) columns += fmt::format(", f{} VARCHAR", i);
  TRY(bench.instance.run(
      fmt::format("CREATE OR REPLACE TABLE edited_fields (id BIGINT, goes BOOLEAN{})", columns)));
  auto appender = Appender::open(bench.instance, "edited_fields");
  if (!appender) return Failure(appender.error());
  TRY(versions.read(Role::kOurs, merge.extent(), [&](std::string_view line) {
    return merge.offer(line).map([](bool /*is_taken*/) {});
  }));
  const bool reshapes = merge.reshapes_rows();
  std::vector<std::optional<std::string>> cells;
  TRY(merge.finish([&](std::optional<std::string_view> ours,
                       std::optional<std::string_view> merged) -> Result<void> {
    if (ours && !reshapes && merged == TableVersions::fields_in(*ours)) return {};
    cells.assign({std::nullopt, merged ? "false" : "true"});
    if (ours) cells.front() = TableVersions::rowid_in(*ours);
    for (const std::string_view field : split(merged.value_or(rows::kNullField), '\t')) {
      cells.push_back(rows::decode_field(field));
    }
    cells.resize(width + 2);
    return appender->add(cells);
  }));
  return appender->flush();
}

bool is_retyped(const MergedColumn& column) {
  return std::ranges::any_of(kSides, [&](Role side) {
    return column.has_field(side) && column.in[side]->type != column.definition().type;
  });
}

// A query for each value `v` of a side, and its field `f`. It leaves out those that would not be
// the same in the type of the result.
std::string values_of_side(const std::string& relation, const MergedColumn& column, Role side) {
  const std::string value = value_at(column.place[side]);
  const std::string& from = column.in[side]->type;
  const std::string& to = column.definition().type;
  const std::string field = field_of(value, from);
  if (from == to) return fmt::format("SELECT {} AS f, {} AS v FROM {}", field, value, relation);
  return fmt::format("SELECT {} AS f, TRY_CAST({} AS {}) AS v FROM {} WHERE f = {}", field, value,
                     to, relation, field_of(fmt::format("TRY_CAST(v AS {})", from), from));
}

// One value for each of the column's edited fields. No aggregate may pick it: those pass nested
// values through sort keys, which lose a zero's sign.
std::string dictionary(const TableVersions& versions, const rows::TableMerge& merge,
                       const MergedColumn& column, std::size_t place) {
  std::vector<std::string> sources;
  for (const Role side : kSides) {
    if (!column.has_field(side)) continue;
    sources.push_back(values_of_side(versions.relation(side, merge.extent()), column, side));
  }
  if (const std::string defaults = versions.defaults_of(column.definition()); !defaults.empty()) {
    sources.push_back(
        fmt::format("SELECT {}, v FROM {}", field_of("v", column.definition().type), defaults));
  }
  return fmt::format(
      "(WITH known AS MATERIALIZED (SELECT row_number() OVER () AS n, f, v FROM ({})"
      " WHERE f IN (SELECT f{} FROM edited_fields))"
      " SELECT f, v FROM known WHERE n IN (SELECT min(n) FROM known GROUP BY f))",
      join(sources, " UNION ALL "), place);
}

}  // namespace

Result<void> stage_edits(const Workbench& bench, TableVersions& versions, rows::TableMerge& merge,
                         const std::string& edits) {
  const std::vector<const MergedColumn*> columns = stored_in_result(merge);
  TRY(spool_fields(bench, versions, merge, columns.size()));
  std::string values;
  std::string joins;
  std::string checks;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    auto value = value_from(fmt::format("e.f{}", i), columns[i]->definition().type);
    if (!value || is_retyped(*columns[i])) {
      value = fmt::format("d{}.v", i);
      joins += fmt::format(" LEFT JOIN {1} AS d{0} ON d{0}.f = e.f{0}", i,
                           dictionary(versions, merge, *columns[i], i));
      checks += fmt::format(
          " AND CASE WHEN e.f{0} IS NOT NULL AND d{0}.f IS NULL THEN error({1}) ELSE true END", i,
          literal("a value does not fit the type of the column " + quote(columns[i]->name())));
    }
    values += fmt::format(", {} AS {}", *value, value_at(i));
  }
  return bench.instance.run(
      fmt::format("CREATE TABLE {} AS SELECT e.id, e.goes, coalesce(e.id, {} + e.rowid) AS place{}"
                  " FROM edited_fields AS e{} WHERE true{}",
                  edits, INT64_MAX / 2, values, joins, checks));
}

std::string rows_after_edits(const std::string& ours, const rows::TableMerge& merge,
                             const std::string& edits) {
  std::string values;
  std::size_t place = 0;
  for (const MergedColumn* column : stored_in_result(merge)) {
    // If ours lacks a column, each of its rows is among the edits.
    const bool has_it = column->has_field(Role::kOurs);
    values +=
        fmt::format(", CAST({} AS {}) AS {}", has_it ? "o." + value_at(column->place.ours) : "NULL",
                    column->definition().type, value_at(place++));
  }
  std::string carried =
      fmt::format("SELECT id AS place, false AS edited{} FROM {} AS o", values, ours);
  if (edits.empty()) return carried;
  return fmt::format(
      "{0} ANTI JOIN {1} USING (id) UNION ALL"
      " SELECT place, true, * EXCLUDE (id, goes, place) FROM {1} WHERE NOT goes",
      carried, edits);
}

}  // namespace agents::engines::duckdb
