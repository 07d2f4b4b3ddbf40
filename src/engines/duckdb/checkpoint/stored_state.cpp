#include "engines/duckdb/checkpoint/stored_state.hpp"

#include <algorithm>
#include <array>

#include "engines/duckdb/restore/overwrite.hpp"

namespace agents::engines::duckdb {
namespace {

Result<std::vector<sql::SchemaObject>> read_file_settings(const Catalog& catalog) {
  const Value version = TRY(catalog.list("databases", "tags['storage_version']")).front().front();
  const Value block_size = TRY(catalog.instance.value(
      "SELECT block_size FROM pragma_database_size() WHERE database_name = " +
      literal(catalog.database)));
  return std::vector<sql::SchemaObject>{{"setting", "block_size", text_in(block_size)},
                                        {"setting", "storage_version", text_in(version)}};
}

}  // namespace

std::vector<sql::SchemaObject> StoredState::shown_objects() const {
  std::vector<sql::SchemaObject> shown(objects.begin(), objects.end());
  for (sql::SchemaObject& object : shown) {
    if (object.type == "sequence") object.definition.erase(0, object.definition.rfind('"') + 2);
  }
  return shown;
}

// A commit, a checkpoint and an appender each pass it on as another kind of error.
bool is_out_of_memory(const Error& error) {
  constexpr std::array kWords = {"Out of Memory Error", "failed to pin block",
                                 "could not allocate block", "failed to allocate data"};
  return std::ranges::any_of(kWords,
                             [&](const char* words) { return contains(error.message, words); });
}

Result<void> allow_more_memory(const Instance& instance) {
  return instance.run("SET memory_limit = " + literal(Allowance().memory));
}

Result<Instance> open_for_copies(const fs::path& scratch, Allowance allowance) {
  // A checkpoint would give the rows of a copy new rowids.
  Instance instance = TRY(Instance::open(
      {}, scratch, {{"threads", allowance.threads}, {"checkpoint_threshold", "1000TB"}}));
  if (allowance.memory != nullptr)
    TRY(instance.run("SET memory_limit = " + literal(allowance.memory)));
  TRY(instance.run(fmt::format("SET allowed_directories = [{}]; SET enable_external_access = false",
                               literal(instance.folder().native()))));
  return instance;
}

Result<StoredState> attach_copy(const Instance& instance, const Snapshot& snapshot,
                                const std::string& name) {
  StoredState state{snapshot.blocks};
  if (snapshot.condition == Condition::kAbsent) return state;
  const std::string sql =
      fmt::format("ATTACH {} AS {}", literal((instance.folder() / name).native()), name);
  const auto attached = instance.run(sql + " (READ_ONLY)");
  if (!attached && snapshot.logs.empty()) return Failure(attached.error());
  if (!attached) {
    // Replaying a CREATE INDEX writes to the copy, whose blocks are then no longer known.
    TRY(instance.run(sql));
    state.blocks = {};
  }
  const Catalog catalog{instance, name};
  state.objects = TRY(describe_objects(catalog));
  state.settings = TRY(read_file_settings(catalog));
  for (Table& table : TRY(describe_tables(catalog))) {
    (table.holds_rows() ? state.tables : state.views).push_back(std::move(table));
  }
  return state;
}

Result<std::optional<Error>> look_at_states(
    const Snapshot& before, const Snapshot& after, const fs::path& scratch, const Job& job,
    const std::function<Result<void>(const StoredStates&)>& look) {
  if (const auto loaded = c::load(); !loaded) return std::optional(loaded.error());
  const Instance instance = TRY(open_for_copies(scratch));
  for (const auto& [snapshot, name] : {std::pair(&before, "before"), {&after, "after"}}) {
    if (snapshot->condition == Condition::kAbsent) continue;
    TRY(write_copy(*snapshot, instance.folder() / name, job));
  }
  const std::stop_callback on_stop(job.context.stop_token(),
                                   [&] { instance.link().interrupt(true); });
  const auto old_state = attach_copy(instance, before, "before");
  const auto new_state = attach_copy(instance, after, "after");
  for (const auto* state : {&old_state, &new_state}) {
    if (*state) continue;
    if (is_engines_failure(state->error())) return std::optional(state->error());
    return Failure(state->error());
  }
  // DuckDB fills what it is given with the blocks that it has read. It refuses if it needs more.
  std::ignore = instance.run("SET memory_limit = '128MB'");
  TRY(look({instance, *old_state, *new_state}));
  return std::optional<Error>();
}

}  // namespace agents::engines::duckdb
