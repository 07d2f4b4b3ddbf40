#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/errors.hpp"
#include "engines/duckdb/checkpoint/snapshot.hpp"
#include "engines/duckdb/schema/objects.hpp"
#include "engines/duckdb/schema/tables.hpp"

namespace agents::engines::duckdb {

// A captured state, as DuckDB sees it. An absent one is empty.
struct StoredState {
  store::Blob blocks;
  std::vector<Object> objects;
  std::vector<sql::SchemaObject> settings;  // Of the file itself.
  std::vector<Table> tables;
  std::vector<Table> views;

  // The objects as a change set shows them: a sequence is a value, "START 5".
  [[nodiscard]] std::vector<sql::SchemaObject> shown_objects() const;
};

struct StoredStates {
  const Instance& instance;  // Both are attached to it.
  const StoredState& before;
  const StoredState& after;
};

// Whether DuckDB cannot read something, as opposed to trouble on our side.
[[nodiscard]] inline bool is_engines_failure(const Error& error) {
  return error.code == ErrorCode::kEngine || error.code == ErrorCode::kDamaged;
}

[[nodiscard]] bool is_out_of_memory(const Error& error);

// What DuckDB may use. It spills to disk beyond that, as far as it can.
struct Allowance {
  const char* memory = "1GB";  // Null for its own limit, which goes by the machine.
  const char* threads = "4";
};

// An instance that can reach no file outside its folder, and no network. What a view or a default
// would read is not ours to touch.
Result<Instance> open_for_copies(const fs::path& scratch, Allowance allowance = {});
// Attaches the copy of the snapshot that lies in that folder under the name.
Result<StoredState> attach_copy(const Instance& instance, const Snapshot& snapshot,
                                const std::string& name);

// Opens copies of two snapshots, neither of them damaged, for `look`. If DuckDB is missing or
// cannot open them, it gives the reason instead. DuckDB has little memory at first.
Result<std::optional<Error>> look_at_states(
    const Snapshot& before, const Snapshot& after, const fs::path& scratch, const Job& job,
    const std::function<Result<void>(const StoredStates&)>& look);
// For within `look`.
Result<void> allow_more_memory(const Instance& instance);
// Repeats the attempt with more memory if it runs out.
template <class Attempt>
[[nodiscard]] std::invoke_result_t<Attempt> with_enough_memory(const Instance& instance,
                                                               Attempt attempt) {
  auto result = attempt();
  if (result || !is_out_of_memory(result.error())) return result;
  TRY(allow_more_memory(instance));
  return attempt();
}

}  // namespace agents::engines::duckdb
