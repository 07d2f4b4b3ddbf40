#pragma once

#include <functional>
#include <string>

#include "engines/duckdb/merge/plan.hpp"

namespace agents::engines::duckdb {

using StatementSink = std::function<Result<void>(const std::string&)>;

// A table's edits as statements that name each row by its key, or by all of its values.
class ScriptedEdits {
 public:
  // The table has the definition of ours.
  static Result<ScriptedEdits> of(const Workbench& bench, const Plan& plan, const TablePlan& table);

  // Some rows are deleted and inserted again, since DuckDB would do the same or pass them over.
  [[nodiscard]] std::int64_t moves() const { return moves_; }
  [[nodiscard]] std::int64_t deletes() const { return deletes_; }
  [[nodiscard]] std::int64_t inserts() const { return inserts_; }

  // In this order, on `target`, which has the table's stored columns.
  Result<void> write_deletes(const std::string& target, const StatementSink& sink) const;
  Result<void> write_the_rest(const std::string& target, const StatementSink& sink) const;

 private:
  ScriptedEdits(const Workbench& bench, const TablePlan& table)
      : bench_(&bench), table_(&table), columns_(table.definition->stored_columns()) {}

  // Each row has the literals of the old values, and then those of the new.
  Result<void> for_each(const std::string& condition,
                        const std::function<Result<void>(Row&)>& visit) const;
  [[nodiscard]] std::string row_condition(const Row& literals) const;

  const Workbench* bench_;
  const TablePlan* table_;
  std::vector<ColumnDefinition> columns_;
  std::string pairs_;      // A join of each edit `e` with the row `o` that it is of.
  std::string moves_row_;  // A condition on that.
  std::int64_t moves_ = 0;
  std::int64_t deletes_ = 0;
  std::int64_t inserts_ = 0;
};

// Inserts the rows of a query that has a table's values, in the order of their `place`.
Result<void> write_inserts(const Workbench& bench, const TablePlan& table, const std::string& query,
                           const std::string& target, const StatementSink& sink);

}  // namespace agents::engines::duckdb
