#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "engines/duckdb/checkpoint/snapshot.hpp"
#include "engines/duckdb/schema/tables.hpp"
#include "sql/driver.hpp"

namespace agents::engines::duckdb {

// A captured state, as DuckDB sees it. An absent one is empty.
struct StoredState {
  store::Blob blocks;
  std::vector<sql::SchemaObject> objects;
  std::vector<sql::SchemaObject> settings;  // Of the file itself.
  std::vector<Table> tables;
  std::vector<Table> views;
};

struct StoredStates {
  const Instance& instance;  // Both are attached to it.
  StoredState before;
  StoredState after;
};

// Whether DuckDB cannot read something, as opposed to trouble on our side.
[[nodiscard]] inline bool is_engines_failure(const Error& error) {
  return error.code == ErrorCode::kEngine || error.code == ErrorCode::kDamaged;
}

// Opens copies of two snapshots, neither of them damaged, for `look`. If DuckDB is missing or
// cannot open them, it gives the reason instead.
Result<std::optional<Error>> look_at_states(
    const Snapshot& before, const Snapshot& after, const fs::path& scratch, const Job& job,
    const std::function<Result<void>(const StoredStates&)>& look);

}  // namespace agents::engines::duckdb
