#include "engines/duckdb/checkpoint/equivalence.hpp"

#include <algorithm>

#include "base/sorted_pairs.hpp"
#include "engines/duckdb/checkpoint/projection.hpp"
#include "engines/duckdb/checkpoint/segments.hpp"
#include "engines/duckdb/checkpoint/table_diff.hpp"
#include "sql/schema_diff.hpp"

namespace agents::engines::duckdb {
namespace {

using Tables = std::vector<const Table*>;

// A query costs more than what it asks of one small table.
constexpr std::size_t kTablesPerQuery = 100;

// Lays the rows of both tables side by side, as `a` and `b`.
Result<bool> any_pair(const Instance& instance, const Table& before, const Table& after,
                      const std::string& condition) {
  return !TRY(instance.all(fmt::format("SELECT 1 FROM {} POSITIONAL JOIN {} WHERE {} LIMIT 1",
                                       source_of(before, "a"), source_of(after, "b"), condition)))
              .empty();
}

// The plan of a write holds the table's whole entry in the catalog. Nothing is run. It is empty if
// DuckDB cannot plan that.
Result<std::vector<Row>> serialized_columns(const Instance& instance, const Tables& tables) {
  std::vector<std::string> writes(tables.size());
  for (std::size_t i = 0; i < tables.size(); ++i) {
    writes[i] = fmt::format("({}, {})", i, literal("DELETE FROM " + tables[i]->sql_name()));
  }
  return instance.all(fmt::format(
      R"sql(SELECT regexp_replace(concat(t ->> 'columns', (t ->> '$.constraints[*].expression')::TEXT),
                                  '"query_location":\d+', '', 'g')
            FROM (SELECT place, json_serialize_plan(statement) -> '$.plans[0].table_info' AS t
                  FROM (VALUES {}) AS writes(place, statement)) ORDER BY place)sql",
      join(writes, ", ")));
}

// It is also empty if DuckDB was built without JSON.
Result<std::string> serialized_columns(const Instance& instance, const Table& table) {
  const auto columns = serialized_columns(instance, Tables{&table});
  if (columns) return text_in(columns->at(0).at(0));
  if (is_engines_failure(columns.error()) && !is_out_of_memory(columns.error())) return {};
  return Failure(columns.error());
}

Result<bool> have_same_rowids(const Instance& instance, const Table& before, const Table& after,
                              const Extent& extent) {
  return extent.is_dense() || !TRY(any_pair(instance, before, after, "a.rowid <> b.rowid"));
}

// What the catalog and the storage tell of some tables, each in their order.
struct Survey {
  std::vector<Row> columns;
  std::vector<Extent> extents;
  std::vector<Segments> segments;

  static Result<Survey> of(const Instance& instance, const Tables& tables,
                           const store::Blob& blocks) {
    Survey survey;
    survey.columns = TRY(serialized_columns(instance, tables));
    survey.extents = TRY(extents_of(instance, tables));
    survey.segments = TRY(Segments::of(instance, tables, blocks));
    return survey;
  }
};

// The lists hold the two versions of tables that are defined alike.
Result<void> note_untouched(const StoredStates& states, const Tables& before, const Tables& after,
                            std::set<const Table*>& untouched) {
  const Survey then = TRY(Survey::of(states.instance, before, states.before.blocks));
  const Survey now = TRY(Survey::of(states.instance, after, states.after.blocks));
  for (std::size_t i = 0; i < after.size(); ++i) {
    const Extent& extent = now.extents[i];
    const auto is_stored_alike = [&](const ColumnInfo& column) {
      return column.generated ||
             then.segments[i].same_until(column.name, now.segments[i], column.name) >= extent.end;
    };
    if (then.columns.at(i) == now.columns.at(i) && then.extents[i] == extent &&
        std::ranges::all_of(after[i]->info.columns, is_stored_alike) &&
        TRY(have_same_rowids(states.instance, *before[i], *after[i], extent))) {
      untouched.insert(after[i]);
    }
  }
  return {};
}

}  // namespace

Result<std::set<const Table*>> find_untouched_tables(const StoredStates& states,
                                                     const Context& context) {
  std::vector<std::pair<Tables, Tables>> batches;
  const auto name = [](const Table& table) { return std::string_view(table.info.name); };
  for (const auto& [before, after] : pair_up(states.before.tables, states.after.tables, name)) {
    if (before == nullptr || after == nullptr || before->stored_types != after->stored_types ||
        before->info.definition != after->info.definition) {
      continue;
    }
    if (batches.empty() || batches.back().first.size() == kTablesPerQuery) batches.emplace_back();
    batches.back().first.push_back(before);
    batches.back().second.push_back(after);
  }
  std::set<const Table*> untouched;
  for (const auto& [before, after] : batches) {
    const Result<void> noted = note_untouched(states, before, after, untouched);
    TRY(context.check());
    // What DuckDB cannot read comes up again when that table is compared.
    if (!noted && !is_engines_failure(noted.error())) return Failure(noted.error());
  }
  return untouched;
}

Result<bool> have_same_content(const StoredStates& states, const Context& context) {
  const auto& [instance, before, after] = states;
  if (!sql::diff_schemas(before.settings, after.settings).empty() ||
      !sql::diff_schemas(before.shown_objects(), after.shown_objects()).empty() ||
      !std::ranges::equal(before.views, after.views, {}, &Table::stored_types,
                          &Table::stored_types)) {
    return false;
  }
  const std::set<const Table*> untouched = TRY(find_untouched_tables(states, context));
  for (std::size_t i = 0; i < before.tables.size(); ++i) {
    if (untouched.contains(&after.tables.at(i))) continue;
    if (!TRY(have_same_columns(instance, before.tables[i], after.tables.at(i)))) return false;
    auto same = have_same_rows(states, before.tables[i], after.tables.at(i));
    if (!same && (!is_engines_failure(same.error()) || is_out_of_memory(same.error()))) return same;
    if (!same.value_or(false)) return false;
  }
  return true;
}

Result<bool> have_same_content(const Snapshot& one, const Snapshot& other, const fs::path& scratch,
                               const Job& job) {
  if (one.condition != Condition::kPresent || other.condition != Condition::kPresent) return false;
  bool same = false;
  TRY(look_at_states(one, other, scratch, job, [&](const StoredStates& states) {
    const Result<bool> agreed =
        with_enough_memory(states.instance, [&] { return have_same_content(states, job.context); });
    same = agreed.value_or(false);
    return agreed || is_out_of_memory(agreed.error()) ? Result<void>() : Failure(agreed.error());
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
      old_extent == new_extent && TRY(have_same_rowids(instance, before, after, old_extent));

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
