#include "engines/duckdb/checkpoint/equivalence.hpp"

#include <algorithm>

#include "engines/duckdb/checkpoint/projection.hpp"
#include "engines/duckdb/checkpoint/segments.hpp"
#include "engines/duckdb/checkpoint/table_diff.hpp"
#include "sql/schema_diff.hpp"

namespace agents::engines::duckdb {
namespace {

// Lays the rows of both tables side by side, as `a` and `b`.
Result<bool> any_pair(const Instance& instance, const Table& before, const Table& after,
                      const std::string& condition) {
  return !TRY(instance.all(fmt::format("SELECT 1 FROM {} POSITIONAL JOIN {} WHERE {} LIMIT 1",
                                       source_of(before, "a"), source_of(after, "b"), condition)))
              .empty();
}

// The plan of a write holds the table's whole entry in the catalog. Nothing is run. It is empty if
// DuckDB cannot plan that, or was built without JSON.
Result<std::string> serialized_columns(const Instance& instance, const Table& table) {
  const auto columns = instance.value(fmt::format(
      R"sql(SELECT regexp_replace(concat(t ->> 'columns', (t ->> '$.constraints[*].expression')::TEXT),
                                  '"query_location":\d+', '', 'g')
            FROM (SELECT json_serialize_plan({}) -> '$.plans[0].table_info' AS t))sql",
      literal("DELETE FROM " + table.sql_name())));
  if (!columns && is_engines_failure(columns.error())) return {};
  return columns.map(text_in);
}

}  // namespace

Result<bool> have_same_content(const StoredStates& states) {
  const auto& [instance, before, after] = states;
  if (!sql::diff_schemas(before.settings, after.settings).empty() ||
      !sql::diff_schemas(before.shown_objects(), after.shown_objects()).empty() ||
      !std::ranges::equal(before.views, after.views, {}, &Table::stored_types,
                          &Table::stored_types)) {
    return false;
  }
  for (std::size_t i = 0; i < before.tables.size(); ++i) {
    if (!TRY(have_same_columns(instance, before.tables[i], after.tables.at(i)))) return false;
    auto same = have_same_rows(states, before.tables[i], after.tables.at(i));
    if (!same && !is_engines_failure(same.error())) return same;
    if (!same.value_or(false)) return false;
  }
  return true;
}

Result<bool> have_same_content(const Snapshot& one, const Snapshot& other, const fs::path& scratch,
                               const Job& job) {
  if (one.condition != Condition::kPresent || other.condition != Condition::kPresent) return false;
  bool same = false;
  TRY(look_at_states(one, other, scratch, job, [&](const StoredStates& states) {
    return have_same_content(states).map([&](bool agreed) { same = agreed; });
  }));
  return same;
}

Result<bool> have_same_columns(const Instance& instance, const Table& before, const Table& after) {
  const std::string old_columns = TRY(serialized_columns(instance, before));
  return old_columns == TRY(serialized_columns(instance, after));
}

Result<bool> have_same_rows(const StoredStates& states, const Table& before, const Table& after) {
  const Instance& instance = states.instance;
  if (before.stored_types != after.stored_types) return false;
  const Extent old_extent = TRY(extent_of(instance, before));
  const Extent new_extent = TRY(extent_of(instance, after));
  if (old_extent.rows != new_extent.rows) return false;
  if (old_extent.rows == 0) return true;
  const bool same_rowids =
      old_extent.end == new_extent.end &&
      (old_extent.is_dense() || !TRY(any_pair(instance, before, after, "a.rowid <> b.rowid")));

  const Segments old_segments = TRY(Segments::of(instance, before, states.before.blocks));
  const Segments new_segments = TRY(Segments::of(instance, after, states.after.blocks));
  std::vector<std::string> differences;
  for (std::size_t i = 0; i < before.info.columns.size(); ++i) {
    const ColumnInfo& from = before.info.columns[i];
    const ColumnInfo& to = after.info.columns[i];
    if (from.generated && to.generated) continue;
    if (same_rowids &&
        old_segments.same_until(from.name, new_segments, to.name) >= old_extent.end) {
      continue;
    }
    differences.push_back(
        values_differ("a." + column_at(i), "b." + column_at(i), after.stored_types[i]));
  }
  return differences.empty() || !TRY(any_pair(instance, before, after, join(differences, " OR ")));
}

}  // namespace agents::engines::duckdb
