#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/three.hpp"
#include "engines/duckdb/checkpoint/stored_state.hpp"
#include "engines/duckdb/schema/table_definition.hpp"

namespace agents::engines::duckdb {

// One of the states of a merge.
struct State : StoredState {
  std::string database;                                // What it is attached as.
  std::map<std::string, TableDefinition> definitions;  // By the names of its tables.

  // Both are null if it has none.
  [[nodiscard]] const Table* table(const std::string& name) const;
  [[nodiscard]] const Object* object(const std::string& id) const;
};

// The states of one patch, attached to an instance whose own database, `memory`, is for scratch
// tables. Equal states are one.
struct Workbench {
  const Instance& instance;
  Three<const State*> states;
  Merge& merge;
  const Job& job;

  [[nodiscard]] Three<const Table*> tables(const std::string& name) const;
  // Does the work with another database or schema as the current one.
  Result<void> within(const std::string& place, const std::function<Result<void>()>& work) const;
  Result<std::int64_t> count(const std::string& relation) const;
};

// Opens copies of the states, none of them damaged, for `work`. If DuckDB is missing or cannot open
// them, it gives the reason instead.
Result<std::optional<Error>> open_workbench(
    const Three<Manifest>& manifests, Merge& merge, const fs::path& scratch, Allowance allowance,
    const Job& job, const std::function<Result<void>(const Workbench&)>& work);

// Whether DuckDB objects to what a statement asks for, as opposed to having trouble with it.
[[nodiscard]] bool is_refusal(const Error& error);
// DuckDB's words, without its hints and the kind of error.
[[nodiscard]] std::string reason_in(const Error& refusal);

}  // namespace agents::engines::duckdb
