#include "engines/sqlite/checkpoint/compare.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "engines/sqlite/checkpoint/equivalence.hpp"
#include "engines/sqlite/checkpoint/table_diff.hpp"
#include "engines/sqlite/schema/tables.hpp"
#include "rows/table_comparison.hpp"
#include "sql/schema_diff.hpp"

namespace agents::engines::sqlite {
namespace {

using Kind = StoredTable::Kind;
using rows::Likeness;

// The schema, with the counters and settings that a database keeps beside its rows.
Result<std::vector<sql::SchemaObject>> objects_of(const StoredState& state, bool with_settings) {
  const sqlite_api::Database& database = *state.database;
  std::vector<sql::SchemaObject> objects = TRY(read_schema(database));
  if (!TRY(table_type(database, "sqlite_sequence")).empty()) {
    TRY(database.for_each("SELECT name, seq FROM sqlite_sequence", {}, [&](const auto& row) {
      objects.push_back({"sequence", row.text(0), row.text(1), row.text(0)});
    }));
  }
  if (with_settings) objects.insert(objects.end(), state.settings.begin(), state.settings.end());
  return objects;
}

class Comparison final : public rows::TableComparison<StoredTable> {
 public:
  Comparison(const StoredStates& states, const DiffLimits& limits, const Job& job)
      : states_(states), limits_(limits), job_(job) {}

  Result<DatabaseChanges> run(bool both_exist) {
    auto old_objects = TRY(objects_of(states_.before, both_exist));
    changes_.objects =
        sql::diff_schemas(std::move(old_objects), TRY(objects_of(states_.after, both_exist)));
    const std::vector<StoredTable> old_tables = TRY(stored_tables(*states_.before.database));
    const std::vector<StoredTable> new_tables = TRY(stored_tables(*states_.after.database));
    tables_ = pair_up(old_tables, new_tables, &StoredTable::name);
    TRY(compare_tables(old_tables, new_tables, changes_, limits_.max_rows, job_.context));
    TRY(states_.check_trouble(job_.context));
    if (both_exist) {
      std::ranges::move(TRY(differences_beyond(changes_, states_, job_)),
                        std::back_inserter(changes_.objects));
    }
    return std::move(changes_);
  }

 private:
  std::string_view name_of(const StoredTable& table) const override { return table.name; }

  // A renamed table keeps its root page, whatever happens to its columns. A new one can inherit
  // that page, but not the rows.
  Likeness likeness(const StoredTable& gone, const StoredTable& made) override {
    if (gone.kind != Kind::kOrdinary || made.kind != Kind::kOrdinary || gone.root != made.root) {
      return Likeness::kUnrelated;
    }
    const auto projection = project(gone, made);
    return projection &&
                   projection->shape.columns.front().presence == rows::RowShape::Presence::kBoth
               ? Likeness::kSameShape
               : Likeness::kUnrelated;
  }

  Result<std::uint64_t> count_rows(const StoredTable& table) override {
    return static_cast<std::uint64_t>(
        TRY(table.database->integer("SELECT count(*) FROM " + table.sql_name())));
  }

  bool concerns_one_table(const Error& error) const override {
    return error.code == ErrorCode::kEngine || error.code == ErrorCode::kDamaged;
  }

  Result<TableChange> rows_of(const Pair& table, std::size_t max_rows,
                              std::vector<std::string>& details) override {
    const StoredTable& either = table.either();
    if (either.kind == Kind::kShadow || either.name == "sqlite_sequence") return TableChange();
    if (either.kind == Kind::kInternal) {
      if (TRY(differs(table))) {
        rows::details_of(changes_, "statistics", either.name)
            .emplace_back("the query planner's statistics differ");
      }
      return TableChange();
    }
    const bool only_its_storage_tells = either.kind == Kind::kVirtual && is_unaltered(table);
    if (only_its_storage_tells && !TRY(storage_differs(either.name))) return TableChange();
    TableChange rows = TRY(diff(table, max_rows, details));
    if (rows.total() == 0 && only_its_storage_tells)
      details.emplace_back("its stored index differs");
    return rows;
  }

  static bool is_unaltered(const Pair& table) {
    return table.before != nullptr && table.after != nullptr &&
           table.before->definition == table.after->definition;
  }

  Result<TableChange> diff(const Pair& table, std::size_t max_rows,
                           std::vector<std::string>& details) {
    if (table.before == nullptr) return all_rows(*table.after, rows::Side::kAfter, max_rows);
    if (table.after == nullptr) return all_rows(*table.before, rows::Side::kBefore, max_rows);
    std::vector<RowidRange> ranges(1);
    if (states_.pages && is_unaltered(table) && table.after->root != 0) {
      ranges = states_.pages->ranges(table.before->root, table.after->root);
    }
    if (ranges.empty()) return TableChange();
    const Projection projection = TRY(project(*table.before, *table.after, max_rows));
    details = projection.details;
    return diff_rows(*table.before, *table.after, projection, ranges, max_rows, job_.context);
  }

  Result<bool> differs(const Pair& table) {
    std::vector<std::string> unused;
    return TRY(diff(table, 0, unused)).total() > 0;
  }

  Result<bool> storage_differs(const std::string& virtual_table) {
    for (const Pair& table : tables_) {
      const StoredTable& either = table.either();
      const bool owned = either.kind == Kind::kShadow &&
                         either.name.substr(0, either.name.rfind('_')) == virtual_table;
      if (owned && TRY(differs(table))) return true;
    }
    return false;
  }

  const StoredStates& states_;
  const DiffLimits& limits_;
  const Job& job_;
  std::vector<Pair> tables_;
  DatabaseChanges changes_;
};

}  // namespace

Result<ResourceChanges> compare_snapshots(const Snapshot& before, const Snapshot& after,
                                          const DiffLimits& limits, const Job& job) {
  ResourceChanges changes{.before = before.condition, .after = after.condition};
  if (before.condition == Condition::kDamaged || after.condition == Condition::kDamaged) {
    changes.notes.emplace_back("a damaged file has no tables to compare");
    if (before.condition == after.condition) {
      changes.database.objects.push_back({.type = "file", .name = "contents"});
    }
    return changes;
  }
  if (before.condition == Condition::kAbsent && after.condition == Condition::kAbsent) {
    changes.database.objects.push_back(
        {.type = "file", .name = "contents", .details = {"the journal that was left differs"}});
    return changes;
  }
  const StoredStates states = TRY(StoredStates::open(before, after, job));
  auto found = Comparison(states, limits, job).run(before.condition == after.condition);
  TRY(states.check_trouble(job.context));
  changes.database = TRY(std::move(found));
  return changes;
}

}  // namespace agents::engines::sqlite
