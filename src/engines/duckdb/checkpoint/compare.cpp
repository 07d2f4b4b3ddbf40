#include "engines/duckdb/checkpoint/compare.hpp"

#include <algorithm>
#include <set>

#include "engines/duckdb/checkpoint/equivalence.hpp"
#include "engines/duckdb/checkpoint/table_diff.hpp"
#include "engines/duckdb/schema/ddl.hpp"
#include "rows/table_comparison.hpp"
#include "sql/schema_diff.hpp"

namespace agents::engines::duckdb {
namespace {

using rows::Likeness;
using rows::Side;

class Comparison final : public rows::TableComparison<Table> {
 public:
  Comparison(const StoredStates& states, const DiffLimits& limits, const Context& context)
      : states_(states), instance_(states.instance), limits_(limits), context_(context) {}

  Result<DatabaseChanges> run() {
    const StoredState& before = states_.before;
    const StoredState& after = states_.after;
    changes_.objects = sql::diff_schemas(before.shown_objects(), after.shown_objects());
    compare_views();
    if (!before.settings.empty() && !after.settings.empty()) {
      std::ranges::move(sql::diff_schemas(before.settings, after.settings),
                        std::back_inserter(changes_.objects));
    }
    untouched_ = TRY(find_untouched_tables(states_, context_));
    TRY(compare_tables(before.tables, after.tables, changes_, limits_.max_rows, context_));
    return std::move(changes_);
  }

 private:
  // DuckDB prints some constants alike that are not, such as 1.0 and 1e0.
  void compare_views() {
    const auto name = [this](const Table& view) { return name_of(view); };
    for (const Pair& view : pair_up(states_.before.views, states_.after.views, name)) {
      if (view.before == nullptr || view.after == nullptr ||
          view.before->info.definition != view.after->info.definition ||
          view.before->stored_types == view.after->stored_types || uses_what_changed(*view.after)) {
        continue;
      }
      rows::details_of(changes_, "view", name(*view.after))
          .emplace_back("the types of its columns differ");
    }
  }

  bool uses_what_changed(const Table& view) const {
    const std::vector<std::string> used = names_used_by(view.info.definition);
    return std::ranges::any_of(changes_.objects, [&](const ObjectChange& object) {
      return std::ranges::count(used, to_lower(split(object.name, '.').back())) > 0;
    });
  }

  std::string_view name_of(const Table& table) const override { return table.info.name; }

  Likeness likeness(const Table& gone, const Table& made) override {
    const bool alike = gone.stored_types == made.stored_types &&
                       std::ranges::equal(gone.info.columns, made.info.columns, {},
                                          &ColumnInfo::name, &ColumnInfo::name);
    return alike ? Likeness::kSameShape : Likeness::kUnrelated;
  }

  Result<std::uint64_t> count_rows(const Table& table) override {
    return with_enough_memory(instance_, [&] { return duckdb::count_rows(instance_, table); });
  }

  bool concerns_one_table(const Error& error) const override { return is_engines_failure(error); }

  Result<TableChange> rows_of(const Pair& table, std::size_t max_rows,
                              std::vector<std::string>& details) override {
    if (untouched_.contains(table.after)) return TableChange();
    return with_enough_memory(instance_, [&] {
      details.clear();
      return compare_rows(table, max_rows, details);
    });
  }

  Result<TableChange> compare_rows(const Pair& table, std::size_t max_rows,
                                   std::vector<std::string>& details) {
    if (table.before == nullptr || table.after == nullptr) {
      return all_rows(instance_, table.either(), table.after ? Side::kAfter : Side::kBefore,
                      max_rows);
    }
    const Table& before = *table.before;
    const Table& after = *table.after;
    const bool unaltered = before.info.definition == after.info.definition;
    if (unaltered && !has_new_comment(after) && !TRY(have_same_columns(instance_, before, after))) {
      details.emplace_back("it differs in what its DDL does not show");
    }
    if (unaltered && TRY(have_same_rows(states_, before, after))) return TableChange();
    const Projection projection = TRY(project(instance_, before, after, max_rows));
    TableChange rows =
        TRY(diff_rows(instance_, {before, states_.before.blocks}, {after, states_.after.blocks},
                      projection, max_rows, context_));
    if (!unaltered) {
      details = projection.details;
    } else if (rows.total() == 0) {
      details.emplace_back("its rows differ in their order, or in what their text does not show");
    }
    return rows;
  }

  // Whether a comment on one of its columns is among the changes.
  bool has_new_comment(const Table& table) const {
    return std::ranges::any_of(changes_.objects, [&](const ObjectChange& object) {
      return object.name.starts_with("on column " + table.info.name + ".");
    });
  }

  const StoredStates& states_;
  const Instance& instance_;
  const DiffLimits& limits_;
  const Context& context_;
  std::set<const Table*> untouched_;
  DatabaseChanges changes_;
};

// The bytes differ, and that is all that can be said.
DatabaseChanges unknown_changes(const Error& reason) {
  ObjectChange contents{.type = "file", .name = "contents"};
  contents.details = {"its tables cannot be compared: " + reason.message};
  if (!reason.hint.empty()) contents.details.push_back(reason.hint);
  return {.objects = {std::move(contents)}};
}

Result<DatabaseChanges> compare_databases(const Snapshot& before, const Snapshot& after,
                                          const DiffLimits& limits, const fs::path& scratch,
                                          const Job& job) {
  DatabaseChanges changes;
  const auto obstacle = TRY(look_at_states(before, after, scratch, job, [&](const auto& states) {
    return Comparison(states, limits, job.context).run().map([&](DatabaseChanges found) {
      changes = std::move(found);
    });
  }));
  if (obstacle) return unknown_changes(*obstacle);
  return changes;
}

}  // namespace

Result<ResourceChanges> compare_snapshots(const Snapshot& before, const Snapshot& after,
                                          const DiffLimits& limits, const fs::path& scratch,
                                          const Job& job) {
  ResourceChanges changes{.before = before.condition, .after = after.condition};
  if (before.condition == Condition::kAbsent && after.condition == Condition::kAbsent) {
    changes.database = unknown_changes({.message = "only a WAL is left"});
  } else if (before.condition != Condition::kDamaged && after.condition != Condition::kDamaged) {
    changes.database = TRY(compare_databases(before, after, limits, scratch, job));
  } else if (before.condition == after.condition) {
    changes.database = unknown_changes({.message = "the file is damaged"});
  } else {
    changes.notes.emplace_back("a damaged file has no tables to compare");
  }
  return changes;
}

}  // namespace agents::engines::duckdb
