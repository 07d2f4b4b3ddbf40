#include "rows/compare.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/sorted_pairs.hpp"
#include "rows/table_diff.hpp"
#include "sql/exclusions.hpp"
#include "sql/schema_diff.hpp"

namespace agents::rows {
namespace {

using TablePair = Counterparts<Table>;

// A counter that is left out with its table has no value, and is not compared.
std::vector<sql::SchemaObject> objects_of(const Snapshot& snapshot, const Snapshot& other) {
  std::vector<sql::SchemaObject> objects(snapshot.objects.begin(), snapshot.objects.end());
  for (const Counter& counter : snapshot.counters) {
    const Counter* counterpart = other.counter(counter.name);
    if (counter.value.empty() || (counterpart != nullptr && counterpart->value.empty())) continue;
    objects.push_back({"sequence", counter.name, counter.value});
  }
  return objects;
}

void add_detail(DatabaseChanges& changes, const std::string& table, std::string detail) {
  for (ObjectChange& object : changes.objects) {
    if (object.type != "table" || object.name != table) continue;
    object.details.push_back(std::move(detail));
    return;
  }
}

// A new table with the columns and rows of a dropped one is that table.
void join_renamed_tables(std::vector<TablePair>& tables, DatabaseChanges& changes) {
  for (TablePair& created : tables) {
    if (created.before != nullptr || created.after == nullptr || created.after->pieces.empty()) {
      continue;
    }
    const auto dropped = std::ranges::find_if(tables, [&](const TablePair& pair) {
      return pair.after == nullptr && pair.before != nullptr &&
             pair.before->columns == created.after->columns &&
             pair.before->sum() == created.after->sum();
    });
    if (dropped == tables.end()) continue;
    add_detail(changes, dropped->before->name, "renamed to " + created.after->name);
    add_detail(changes, created.after->name, "renamed from " + dropped->before->name);
    created.before = std::exchange(dropped->before, nullptr);
  }
}

bool has_rows_left_out(const TablePair& table, const Scope& scope) {
  return std::ranges::any_of(std::array{table.before, table.after}, [&](const Table* side) {
    return side != nullptr && (side->excluded || sql::is_surely_excluded(side->name, scope));
  });
}

Result<std::vector<std::string>> details_of(const TablePair& table, std::size_t max_rows,
                                            const Job& job) {
  if (table.before == nullptr || table.after == nullptr) return {};
  std::vector<std::string> details = column_changes(*table.before, *table.after);
  if (!has_rows_left_out(table, job.scope)) {
    TRY(describe_dropped_values(*table.before, *table.after, max_rows, details, job));
  }
  return details;
}

Result<TableChange> rows_of(const TablePair& table, std::size_t max_rows, const Job& job) {
  if (has_rows_left_out(table, job.scope)) return TableChange();
  if (table.before == nullptr && table.after == nullptr) return TableChange();
  if (table.before == nullptr) return all_rows(*table.after, Side::kAfter, max_rows, job);
  if (table.after == nullptr) return all_rows(*table.before, Side::kBefore, max_rows, job);
  return diff_rows(*table.before, *table.after, max_rows, job);
}

}  // namespace

Result<ResourceChanges> compare_snapshots(const Manifest& before, const Manifest& after,
                                          std::string_view format, const DiffLimits& limits,
                                          const Job& job) {
  if (before.state == after.state)
    return ResourceChanges{.before = before.condition, .after = after.condition};
  const Snapshot old_state = TRY(load_snapshot(before, format, job.store));
  return compare_snapshots(old_state, TRY(load_snapshot(after, format, job.store)), limits, job);
}

Result<ResourceChanges> compare_snapshots(const Snapshot& old_state, const Snapshot& new_state,
                                          const DiffLimits& limits, const Job& job) {
  ResourceChanges result{.before = old_state.condition, .after = new_state.condition};
  DatabaseChanges& changes = result.database;
  changes.objects =
      sql::diff_schemas(objects_of(old_state, new_state), objects_of(new_state, old_state));
  std::vector<TablePair> tables = pair_up(old_state.tables, new_state.tables, &Table::name);
  join_renamed_tables(tables, changes);
  for (const TablePair& table : tables) {
    for (std::string& detail : TRY(details_of(table, limits.max_rows, job))) {
      add_detail(changes, table.after->name, std::move(detail));
    }
    TableChange rows = TRY(rows_of(table, limits.max_rows, job));
    if (rows.total() > 0) changes.tables.push_back(std::move(rows));
  }
  return result;
}

}  // namespace agents::rows
