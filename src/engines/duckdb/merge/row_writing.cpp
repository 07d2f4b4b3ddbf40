#include "engines/duckdb/merge/row_writing.hpp"

#include <algorithm>
#include <deque>
#include <ranges>

#include "engines/duckdb/checkpoint/equivalence.hpp"
#include "engines/duckdb/checkpoint/table_diff.hpp"
#include "engines/duckdb/merge/fields.hpp"
#include "engines/duckdb/merge/statements.hpp"

namespace agents::engines::duckdb {
namespace {

class RowWriter {
 public:
  RowWriter(const Workbench& bench, const std::string& database)
      : bench_(bench), instance_(bench.instance), database_(database) {}

  Result<std::vector<Setback>> run(const Plan& plan) {
    const std::vector<const TablePlan*> tables = parents_first(plan);
    for (const TablePlan* table : std::views::reverse(tables)) {
      if (is_edited_in_place(*table)) TRY(queue_deletes(*table));
    }
    if (!setbacks_.empty()) return std::move(setbacks_);
    for (const TablePlan* table : tables) {
      if (table->is_rebuilt) TRY(queue_filling(*table));
      if (is_edited_in_place(*table)) TRY(queue_updates_and_inserts(*table));
    }
    // What is refused may succeed after the rest.
    for (bool advances = true; advances;) {
      advances = false;
      for (Task& task : tasks_) advances = TRY(advance(task)) || advances;
    }
    for (const Task& task : tasks_) {
      if (!task.statements.empty()) setbacks_.push_back({task.table->name(), task.refusal});
    }
    if (!setbacks_.empty()) return std::move(setbacks_);
    for (const TablePlan* table : tables) {
      if (!table->is_rebuilt && !TRY(is_as_planned(*table))) setbacks_.push_back({table->name()});
    }
    return std::move(setbacks_);
  }

 private:
  struct Task {
    const TablePlan* table = nullptr;
    std::deque<std::string> statements;
    std::optional<Error> refusal;
  };

  static bool is_edited_in_place(const TablePlan& table) {
    return !table.is_rebuilt && !table.edits.empty();
  }

  Table copy_of(const TablePlan& table) const {
    Table copy = *table.ours;
    copy.database = database_;
    return copy;
  }

  Result<bool> advance(Task& task) const {
    const std::size_t left = task.statements.size();
    for (; !task.statements.empty(); task.statements.pop_front()) {
      const auto done = instance_.run(task.statements.front());
      if (done) continue;
      if (!is_refusal(done.error())) return Failure(done.error());
      task.refusal = done.error();
      break;
    }
    return task.statements.size() < left;
  }

  // The edits name rows by their rowids in ours, which the copy must share.
  Result<void> queue_deletes(const TablePlan& table) {
    const Extent extent = TRY(extent_of(instance_, *table.ours));
    if (hides_rowid(table) || extent.end != TRY(extent_of(instance_, copy_of(table))).end) {
      setbacks_.push_back({table.name()});
    }
    tasks_.push_back({&table,
                      {fmt::format("DELETE FROM {} WHERE rowid IN (SELECT id FROM {} WHERE goes)",
                                   table.sql_name(), table.edits)}});
    return {};
  }

  // A query for whether each column of a version differs from an edit that updates its row.
  static std::string pending_updates(const TablePlan& table, const Table& version) {
    std::vector<std::string> differences;
    for (const ColumnDefinition& column : table.definition->stored_columns()) {
      const std::string value = value_at(differences.size());
      differences.push_back(fmt::format("bool_or({} IS DISTINCT FROM {})",
                                        field_of("o." + value, column.type),
                                        field_of("e." + value, column.type)));
    }
    return fmt::format("SELECT {} FROM {} AS o JOIN {} AS e USING (id) WHERE NOT e.goes",
                       join(differences, ", "), stored_rows(version), table.edits);
  }

  // DuckDB moves a row if an indexed column is set, even to the same value.
  Result<void> queue_updates_and_inserts(const TablePlan& table) {
    const Row differs = TRY(instance_.all(pending_updates(table, *table.ours))).front();
    const std::vector<ColumnDefinition> columns = table.definition->stored_columns();
    std::vector<std::string> settings;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (integer_in(differs[i]) == 0) continue;
      settings.push_back(
          fmt::format("{} = agents_edit.{}", kDialect.quote(columns[i].name), value_at(i)));
    }
    if (!settings.empty()) {
      tasks_.push_back({&table,
                        {fmt::format("UPDATE {} AS agents_row SET {} FROM {} AS agents_edit WHERE"
                                     " agents_row.rowid = agents_edit.id AND NOT agents_edit.goes",
                                     table.sql_name(), join(settings, ", "), table.edits)}});
    }
    tasks_.push_back({&table,
                      {fmt::format("INSERT INTO {} ({}) SELECT * EXCLUDE (id, goes, place) FROM {}"
                                   " WHERE id IS NULL ORDER BY place",
                                   table.sql_name(), column_list(table), table.edits)}});
    return {};
  }

  Result<void> queue_filling(const TablePlan& table) {
    Task task{&table};
    if (refers_to_itself(table)) {
      const std::string stash = fmt::format("memory.main.stash_{}", tasks_.size());
      task.statements = {fmt::format("CREATE OR REPLACE TABLE {} AS {}", stash, named_rows(table))};
      std::ranges::move(TRY(refill_from(bench_, table, stash)),
                        std::back_inserter(task.statements));
    } else {
      task.statements = {fmt::format("INSERT INTO {} ({}) {}", table.sql_name(), column_list(table),
                                     named_rows(table))};
    }
    tasks_.push_back(std::move(task));
    return {};
  }

  // DuckDB passes over an update to a value that is equal in SQL, such as from 0.0 to -0.0.
  Result<bool> is_as_planned(const TablePlan& table) const {
    if (table.ordered_like != nullptr) {
      const StoredState unknown;
      return have_same_rows({instance_, unknown, unknown}, *table.ordered_like, copy_of(table));
    }
    if (table.edits.empty()) return true;
    const Row differs = TRY(instance_.all(pending_updates(table, copy_of(table)))).front();
    return std::ranges::count(differs, 0, integer_in) == std::ssize(differs);
  }

  const Workbench& bench_;
  const Instance& instance_;
  const std::string& database_;
  std::vector<Task> tasks_;
  std::vector<Setback> setbacks_;
};

}  // namespace

Result<std::vector<Setback>> write_rows(const Workbench& bench, const Plan& plan,
                                        const std::string& database) {
  return RowWriter(bench, database).run(plan);
}

}  // namespace agents::engines::duckdb
