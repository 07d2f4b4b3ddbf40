#pragma once

#include <string>

#include "engines/duckdb/merge/plan.hpp"

// DuckDB lets go what a view, a macro or a default depends on. These record that as a conflict.
namespace agents::engines::duckdb {

// False if the plan's tables cannot even be created: one would lack its parent, or come out
// differently.
[[nodiscard]] bool check_tables(const Workbench& bench, const Plan& plan);

// `database` has the result.
Result<void> check_queries(const Workbench& bench, const Plan& plan, const std::string& database);

}  // namespace agents::engines::duckdb
