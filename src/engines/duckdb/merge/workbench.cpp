#include "engines/duckdb/merge/workbench.hpp"

#include <algorithm>

#include "engines/duckdb/restore/overwrite.hpp"

namespace agents::engines::duckdb {
namespace {

Result<State> read_state(const Instance& instance, const Snapshot& snapshot,
                         const std::string& database) {
  State state{TRY(attach_copy(instance, snapshot, database)), database};
  for (const Table& table : state.tables) {
    state.definitions[table.info.name] = TRY(TableDefinition::of(instance, table, state.tables));
  }
  return state;
}

}  // namespace

const Table* State::table(const std::string& name) const {
  const auto found =
      std::ranges::find(tables, name, [](const Table& each) -> auto& { return each.info.name; });
  return found == tables.end() ? nullptr : &*found;
}

const Object* State::object(const std::string& id) const {
  const auto found = std::ranges::find_if(
      objects, [&](const Object& each) { return id.ends_with(each.name) && each.id() == id; });
  return found == objects.end() ? nullptr : &*found;
}

Three<const Table*> Workbench::tables(const std::string& name) const {
  return {states.base->table(name), states.ours->table(name), states.theirs->table(name)};
}

Result<void> Workbench::within(const std::string& place,
                               const std::function<Result<void>()>& work) const {
  TRY(instance.run("USE " + place));
  const Result<void> done = work();
  const Result<void> returned = instance.run("USE memory.main");
  return done ? returned : done;
}

Result<std::int64_t> Workbench::count(const std::string& relation) const {
  return instance.value("SELECT count(*) FROM " + relation).map(integer_in);
}

Result<std::optional<Error>> open_workbench(
    const Three<Manifest>& manifests, Merge& merge, const fs::path& scratch, Allowance allowance,
    const Job& job, const std::function<Result<void>(const Workbench&)>& work) {
  if (const auto loaded = c::load(); !loaded) return std::optional(loaded.error());
  const Instance instance = TRY(open_for_copies(scratch, allowance));
  const std::stop_callback on_stop(job.context.stop_token(),
                                   [&] { instance.link().interrupt(true); });
  std::map<Digest, State> opened;
  Workbench bench{instance, {}, merge, job};
  for (const Role role : kRoles) {
    const auto [entry, is_new] = opened.try_emplace(manifests[role].state);
    bench.states[role] = &entry->second;
    if (!is_new) continue;
    const std::string database = fmt::format("agents_state_{}", opened.size());
    const Snapshot snapshot = TRY(load_snapshot(manifests[role], job.store));
    if (snapshot.condition == Condition::kPresent) {
      TRY(write_copy(snapshot, instance.folder() / database, job));
    }
    Result<State> state = read_state(instance, snapshot, database);
    if (!state && is_engines_failure(state.error()) && !is_out_of_memory(state.error())) {
      return std::optional(state.error());
    }
    entry->second = TRY(std::move(state));
  }
  TRY(work(bench));
  return std::optional<Error>();
}

bool is_refusal(const Error& error) {
  if (is_out_of_memory(error)) return false;
  constexpr std::array kKinds = {"Binder",        "Catalog",           "Constraint",
                                 "Conversion",    "Dependency",        "Parser",
                                 "Invalid Input", "Not implemented",   "Permission",
                                 "Out of Range",  "TransactionContext"};
  return std::ranges::any_of(kKinds, [&](const char* kind) {
    return error.message.starts_with(std::string(kind) + " Error");
  });
}

std::string reason_in(const Error& refusal) {
  std::string_view words = split(refusal.message, '\n').front();
  if (const std::size_t colon = words.find(": "); colon != std::string_view::npos) {
    words.remove_prefix(colon + 2);
  }
  return std::string(trim(words));
}

}  // namespace agents::engines::duckdb
