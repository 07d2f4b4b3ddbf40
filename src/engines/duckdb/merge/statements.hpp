#pragma once

#include <string>
#include <vector>

#include "engines/duckdb/merge/plan.hpp"

// The SQL that carries out a plan, for a session that has the database as its current one.
namespace agents::engines::duckdb {

struct Statement {
  std::string sql;
  std::string object;  // The table or other object to blame if DuckDB refuses it.
  std::string aim;     // "make the index i"
};

// In this order, with the rows written before the last.
[[nodiscard]] std::vector<Statement> drops_of(const Plan& plan, const State& ours);
[[nodiscard]] std::vector<Statement> schemas_of(const Plan& plan);
// It may leave out the views and macros.
[[nodiscard]] std::vector<Statement> creations_of(const Plan& plan, bool with_queries = true);
[[nodiscard]] std::vector<Statement> indexes_of(const Plan& plan);

[[nodiscard]] std::string removal_of(const Object& object);

// Whether it is a view or a macro, which holds nothing but a query.
[[nodiscard]] bool is_query(const Object& object);

// The table's stored columns, by name, for a list.
[[nodiscard]] std::string column_list(const TablePlan& table);
// A query for the rows of the result in their order, with those names.
[[nodiscard]] std::string named_rows(const TablePlan& table);

// Whether it has a column of that name.
[[nodiscard]] bool hides_rowid(const TablePlan& table);
[[nodiscard]] bool refers_to_itself(const TablePlan& table);
// Moves the rows of the result into the table from `stash`, and drops that. DuckDB takes no row in
// the same statement as its parent, so a table that refers to itself is filled level by level.
Result<std::vector<std::string>> refill_from(const Workbench& bench, const TablePlan& table,
                                             const std::string& stash);

}  // namespace agents::engines::duckdb
