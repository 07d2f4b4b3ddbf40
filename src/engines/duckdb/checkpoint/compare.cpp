#include "engines/duckdb/checkpoint/compare.hpp"

#include <algorithm>

#include "base/sorted_pairs.hpp"
#include "engines/duckdb/checkpoint/equivalence.hpp"
#include "engines/duckdb/checkpoint/table_diff.hpp"
#include "sql/schema_diff.hpp"

namespace agents::engines::duckdb {
namespace {

using rows::Side;
using TablePair = Counterparts<Table>;

std::string_view name_of(const Table& table) {
  return table.info.name;
}

class Comparison {
 public:
  Comparison(const StoredStates& states, const DiffLimits& limits, const Context& context)
      : states_(states), instance_(states.instance), limits_(limits), context_(context) {}

  Result<DatabaseChanges> run() {
    const StoredState& before = states_.before;
    const StoredState& after = states_.after;
    changes_.objects = sql::diff_schemas(before.objects, after.objects);
    if (changes_.objects.empty()) compare_views();
    if (!before.settings.empty() && !after.settings.empty()) {
      std::ranges::move(sql::diff_schemas(before.settings, after.settings),
                        std::back_inserter(changes_.objects));
    }
    tables_ = pair_up(before.tables, after.tables, name_of);
    join_renamed_tables();
    for (const TablePair& table : tables_) {
      TRY(context_.check());
      auto rows = rows_of(table);
      if (rows && rows->total() > 0) changes_.tables.push_back(std::move(*rows));
      if (rows) continue;
      // One corrupt or unreadable table must not hide the changes in the others.
      if (!is_engines_failure(rows.error())) return Failure(rows.error());
      details_of(table.either()).push_back("its rows cannot be compared: " + rows.error().message);
    }
    return std::move(changes_);
  }

 private:
  // DuckDB prints some constants alike that are not, such as 1.0 and 1e0.
  void compare_views() {
    for (const TablePair& view : pair_up(states_.before.views, states_.after.views, name_of)) {
      if (view.before->stored_types == view.after->stored_types) continue;
      details_of(*view.after).emplace_back("the types of its columns differ");
    }
  }

  void join_renamed_tables() {
    for (TablePair& created : tables_) {
      if (created.before != nullptr || created.after == nullptr) continue;
      // A failure here comes up again when the tables are compared.
      const auto dropped = std::ranges::find_if(tables_, [&](const TablePair& each) {
        return each.after == nullptr && each.before != nullptr &&
               was_renamed(*each.before, *created.after).value_or(false);
      });
      if (dropped == tables_.end()) continue;
      created.before = std::exchange(dropped->before, nullptr);
      details_of(*created.before).push_back("renamed to " + created.after->info.name);
      details_of(*created.after).push_back("renamed from " + created.before->info.name);
    }
    std::erase_if(tables_, [](const TablePair& table) { return !table.before && !table.after; });
  }

  // A rename leaves no trace. It takes the same columns, and most of the rows.
  Result<bool> was_renamed(const Table& from, const Table& to) {
    if (from.stored_types != to.stored_types ||
        !std::ranges::equal(from.info.columns, to.info.columns, {}, &ColumnInfo::name,
                            &ColumnInfo::name)) {
      return false;
    }
    const TableChange rows = TRY(diff(from, to, TRY(project(instance_, from, to)), 0));
    return 2 * (rows.deleted + rows.updated) < TRY(count_rows(instance_, from));
  }

  Result<TableChange> rows_of(const TablePair& table) {
    if (table.before == nullptr || table.after == nullptr) {
      return all_rows(instance_, table.either(), table.after ? Side::kAfter : Side::kBefore,
                      limits_.max_rows);
    }
    const bool unaltered = table.before->info.definition == table.after->info.definition;
    if (unaltered && !has_new_comment(*table.after) &&
        !TRY(have_same_columns(instance_, *table.before, *table.after))) {
      details_of(*table.after).emplace_back("it differs in what its DDL does not show");
    }
    if (unaltered && TRY(have_same_rows(states_, *table.before, *table.after)))
      return TableChange();
    const Projection projection =
        TRY(project(instance_, *table.before, *table.after, limits_.max_rows));
    TableChange rows = TRY(diff(*table.before, *table.after, projection, limits_.max_rows));
    if (!unaltered) {
      for (const std::string& detail : projection.details) {
        details_of(*table.after).push_back(detail);
      }
    } else if (rows.total() == 0) {
      details_of(*table.after)
          .emplace_back("its rows differ in their order, or in what their text does not show");
    }
    return rows;
  }

  Result<TableChange> diff(const Table& before, const Table& after, const Projection& projection,
                           std::size_t max_rows) {
    return diff_rows(instance_, {before, states_.before.blocks}, {after, states_.after.blocks},
                     projection, max_rows, context_);
  }

  // Whether a comment on one of its columns is among the changes.
  [[nodiscard]] bool has_new_comment(const Table& table) const {
    return std::ranges::any_of(changes_.objects, [&](const ObjectChange& object) {
      return object.name.starts_with("on column " + table.info.name + ".");
    });
  }

  std::vector<std::string>& details_of(const Table& table) {
    auto& objects = changes_.objects;
    const auto found = std::ranges::find_if(objects, [&](const ObjectChange& object) {
      return object.type == table.info.type && object.name == table.info.name;
    });
    if (found != objects.end()) return found->details;
    return objects.emplace_back(ObjectChange{.type = table.info.type, .name = table.info.name})
        .details;
  }

  const StoredStates& states_;
  const Instance& instance_;
  const DiffLimits& limits_;
  const Context& context_;
  std::vector<TablePair> tables_;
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
  return obstacle ? unknown_changes(*obstacle) : changes;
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
