#include "engines/sqlite/checkpoint/compare.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/sorted_pairs.hpp"
#include "engines/sqlite/checkpoint/equivalence.hpp"
#include "engines/sqlite/checkpoint/table_diff.hpp"
#include "engines/sqlite/schema/metadata.hpp"
#include "sql/schema_diff.hpp"

namespace agents::engines::sqlite {
namespace {

using Kind = StoredTable::Kind;
using TablePair = Counterparts<StoredTable>;

// The schema, with the counters and settings that a database keeps beside its rows.
Result<std::vector<sql::SchemaObject>> objects_of(const StoredState& state, bool with_settings) {
  const sqlite_api::Database& database = *state.database;
  std::vector<sql::SchemaObject> objects = TRY(read_schema(database));
  if (!TRY(table_type(database, "sqlite_sequence")).empty()) {
    TRY(database.for_each("SELECT name, seq FROM sqlite_sequence", {}, [&](const auto& row) {
      objects.push_back({"sequence", row.text(0), row.text(1)});
    }));
  }
  if (with_settings) objects.insert(objects.end(), state.settings.begin(), state.settings.end());
  return objects;
}

class Comparison {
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
    join_renamed_tables();
    for (const TablePair& table : tables_) {
      const auto compared = compare(table);
      if (compared) continue;
      TRY(states_.check_trouble(job_.context));
      // One corrupt or unreadable table must not hide the changes in the others.
      const ErrorCode code = compared.error().code;
      if (code != ErrorCode::kEngine && code != ErrorCode::kDamaged) {
        return Failure(compared.error());
      }
      details_of("table", table.either().name)
          .push_back("its rows cannot be compared: " + compared.error().message);
    }
    if (both_exist) {
      std::ranges::move(TRY(differences_beyond(changes_, states_, job_)),
                        std::back_inserter(changes_.objects));
    }
    return std::move(changes_);
  }

 private:
  void join_renamed_tables() {
    for (TablePair& created : tables_) {
      for (TablePair& dropped : tables_) {
        const bool candidates = created.before == nullptr && created.after != nullptr &&
                                dropped.before != nullptr && dropped.after == nullptr;
        // A failure here comes up again when the tables are compared.
        if (!candidates || !was_renamed(*dropped.before, *created.after).value_or(false)) continue;
        details_of("table", dropped.before->name).push_back("renamed to " + created.after->name);
        details_of("table", created.after->name).push_back("renamed from " + dropped.before->name);
        created.before = std::exchange(dropped.before, nullptr);
      }
    }
    std::erase_if(tables_, [](const TablePair& table) {
      return table.before == nullptr && table.after == nullptr;
    });
  }

  // A renamed table keeps its root page. A new one can inherit that page, but not the rows.
  Result<bool> was_renamed(const StoredTable& from, const StoredTable& to) {
    if (from.kind != Kind::kOrdinary || to.kind != Kind::kOrdinary || from.root != to.root) {
      return false;
    }
    const Projection projection = TRY(project(from, to));
    if (projection.shape.columns.front().presence != rows::RowShape::Presence::kBoth) return false;
    const TableChange rows =
        TRY(diff_rows(from, to, projection, std::vector<RowidRange>(1), 0, job_.context));
    return sqlite_api::integer(rows.deleted + rows.updated) <
           TRY(from.database->integer("SELECT count(*) FROM " + from.sql_name()));
  }

  Result<void> compare(const TablePair& table) {
    const StoredTable& either = table.either();
    if (either.kind == Kind::kShadow || either.name == "sqlite_sequence") return {};
    if (either.kind == Kind::kInternal) {
      if (TRY(rows_of(table, 0)).total() > 0) {
        details_of("statistics", either.name).emplace_back("the query planner's statistics differ");
      }
      return {};
    }
    const bool only_its_storage_tells = either.kind == Kind::kVirtual && is_unaltered(table);
    if (only_its_storage_tells && !TRY(storage_differs(either.name))) return {};
    TableChange rows = TRY(rows_of(table, limits_.max_rows));
    if (rows.total() > 0) {
      changes_.tables.push_back(std::move(rows));
    } else if (only_its_storage_tells) {
      details_of("table", either.name).emplace_back("its stored index differs");
    }
    return {};
  }

  static bool is_unaltered(const TablePair& table) {
    return table.before != nullptr && table.after != nullptr &&
           table.before->definition == table.after->definition;
  }

  Result<TableChange> rows_of(const TablePair& table, std::size_t max_rows) {
    if (table.before == nullptr) return all_rows(*table.after, rows::Side::kAfter, max_rows);
    if (table.after == nullptr) return all_rows(*table.before, rows::Side::kBefore, max_rows);
    std::vector<RowidRange> ranges(1);
    if (states_.pages && is_unaltered(table) && table.after->root != 0) {
      ranges = states_.pages->ranges(table.before->root, table.after->root);
    }
    if (ranges.empty()) return TableChange();
    const Projection projection = TRY(project(*table.before, *table.after, max_rows));
    for (const std::string& detail : projection.details) {
      details_of("table", table.after->name).push_back(detail);
    }
    return diff_rows(*table.before, *table.after, projection, ranges, max_rows, job_.context);
  }

  Result<bool> storage_differs(const std::string& virtual_table) {
    for (const TablePair& table : tables_) {
      const StoredTable& either = table.either();
      const bool owned = either.kind == Kind::kShadow &&
                         either.name.substr(0, either.name.rfind('_')) == virtual_table;
      if (owned && TRY(rows_of(table, 0)).total() > 0) return true;
    }
    return false;
  }

  std::vector<std::string>& details_of(const std::string& type, const std::string& name) {
    for (ObjectChange& object : changes_.objects) {
      if (object.type == type && object.name == name) return object.details;
    }
    return changes_.objects.emplace_back(ObjectChange{.type = type, .name = name}).details;
  }

  const StoredStates& states_;
  const DiffLimits& limits_;
  const Job& job_;
  std::vector<TablePair> tables_;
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
