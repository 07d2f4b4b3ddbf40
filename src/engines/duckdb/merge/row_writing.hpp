#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engines/duckdb/merge/plan.hpp"

namespace agents::engines::duckdb {

// A table whose rows did not come out as planned.
struct Setback {
  std::string table;
  std::optional<Error> refusal;  // Nothing if DuckDB took every statement.
};

// Fills the rebuilt tables of the current database, which is a copy of ours, and edits the others.
// DuckDB checks keys after every statement, so it may refuse edits whose result is sound.
Result<std::vector<Setback>> write_rows(const Workbench& bench, const Plan& plan,
                                        const std::string& database);

}  // namespace agents::engines::duckdb
