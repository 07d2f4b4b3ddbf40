#include "rows/compare.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "rows/table_comparison.hpp"
#include "rows/table_diff.hpp"
#include "sql/exclusions.hpp"
#include "sql/schema_diff.hpp"

namespace agents::rows {
namespace {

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

class StoredTables final : public TableComparison<Table> {
 public:
  explicit StoredTables(const Job& job) : job_(job) {}

 private:
  std::string_view name_of(const Table& table) const override { return table.name; }

  Likeness likeness(const Table& gone, const Table& made) override {
    if (made.pieces.empty() || gone.columns != made.columns) return Likeness::kUnrelated;
    if (gone.sum() == made.sum()) return Likeness::kSameRows;
    return has_rows_left_out({&gone, &made}) ? Likeness::kUnrelated : Likeness::kSameShape;
  }

  Result<std::uint64_t> count_rows(const Table& table) override { return table.sum().rows; }

  Result<TableChange> rows_of(const Pair& table, std::size_t max_rows,
                              std::vector<std::string>& details) override {
    if (table.before && table.after) details = column_changes(*table.before, *table.after);
    if (has_rows_left_out(table)) return TableChange();
    if (table.before == nullptr) return all_rows(*table.after, Side::kAfter, max_rows, job_);
    if (table.after == nullptr) return all_rows(*table.before, Side::kBefore, max_rows, job_);
    TRY(describe_dropped_values(*table.before, *table.after, max_rows, details, job_));
    return diff_rows(*table.before, *table.after, max_rows, job_);
  }

  bool has_rows_left_out(const Pair& table) const {
    return std::ranges::any_of(std::array{table.before, table.after}, [&](const Table* side) {
      return side != nullptr && (side->excluded || sql::is_surely_excluded(side->name, job_.scope));
    });
  }

  const Job& job_;
};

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
  TRY(StoredTables(job).compare_tables(old_state.tables, new_state.tables, changes, limits.max_rows,
                                       job.context));
  return result;
}

}  // namespace agents::rows
