#include "engines/duckdb/merge/dependents.hpp"

#include <algorithm>
#include <map>

#include "engines/duckdb/merge/statements.hpp"
#include "engines/duckdb/schema/ddl.hpp"

namespace agents::engines::duckdb {
namespace {

void block_definition(const Workbench& bench, const std::string& object, std::string reason) {
  bench.merge.block(
      {.kind = Conflict::Kind::kSchema, .object = object, .reason = std::move(reason)});
}

// Why the view does not work in that database. Nothing if it does.
Result<std::optional<Error>> fault_of(const Workbench& bench, const Object& view,
                                      const std::string& database) {
  std::optional<Error> fault;
  TRY(bench.within(database, [&] {
    const auto bound =
        bench.instance.link().prepare("FROM " + qualified(database, view.schema, view.bare_name));
    if (!bound) fault = bound.error();
    return bench.job.context.check();
  }));
  return fault;
}

// False if there is no telling, as with a view of a file.
Result<bool> check_view(const Workbench& bench, const Object& view, const std::string& database) {
  const std::optional<Error> fault = TRY(fault_of(bench, view, database));
  if (!fault) return true;
  for (const Role side : {Role::kOurs, Role::kTheirs}) {
    const State& state = *bench.states[side];
    const Object* version = state.object(view.id());
    if (version == nullptr || version->definition != view.definition) continue;
    if (TRY(fault_of(bench, view, state.database))) return false;
  }
  block_definition(
      bench, view.name,
      fmt::format("the view {} would no longer work: {}", view.name, reason_in(*fault)));
  return true;
}

// The tables, views and macros whose names the result no longer has, by those names.
std::map<std::string, const Object*> find_gone(const Workbench& bench, const Plan& plan) {
  std::map<std::string, const Object*> gone;
  for (const Object& object : bench.states.ours->objects) {
    if (object.type == "table" || is_query(object)) gone[to_lower(object.bare_name)] = &object;
  }
  for (const TablePlan& table : plan.tables) {
    if (table.definition) gone.erase(to_lower(table.table->name));
  }
  for (const ObjectPlan& each : plan.objects) {
    if (each.result && is_query(*each.result)) gone.erase(to_lower(each.result->bare_name));
  }
  return gone;
}

void check_names(const Workbench& bench, const std::string& id, const std::string& definition,
                 std::map<std::string, const Object*> gone, bool only_macros) {
  if (const Object* theirs = bench.states.theirs->object(id)) {
    for (const std::string& name : names_used_by(theirs->definition)) gone.erase(name);
  }
  for (const std::string& name : names_used_by(definition)) {
    const auto used = gone.extract(name);
    if (!used || (only_macros && used.mapped()->type != "macro")) continue;
    block_definition(bench, used.mapped()->name,
                     fmt::format("the {} is to go, but the {} uses it", used.mapped()->id(), id));
  }
}

}  // namespace

bool check_tables(const Workbench& bench, const Plan& plan) {
  const std::uint64_t known = bench.merge.conflicts.count;
  for (const TablePlan* table : parents_first(plan)) {
    if (table->is_rebuilt && !table->definition->is_complete) {
      block_definition(bench, table->name(),
                       "it has to be made anew, and DuckDB does not tell all of its definition");
    }
    for (const ForeignKey& key : table->definition->foreign_keys()) {
      if (!table->is_rebuilt || plan.parent(*table, key) != nullptr) continue;
      block_definition(bench, display_name(table->table->schema, key.parent),
                       fmt::format("a foreign key of {} refers to it, but it would not be there",
                                   table->name()));
    }
  }
  return bench.merge.conflicts.count == known;
}

Result<void> check_queries(const Workbench& bench, const Plan& plan, const std::string& database) {
  const auto redefines = [](const ObjectPlan& each) { return each.is_made || each.is_dropped(); };
  if (std::ranges::none_of(plan.tables, &TablePlan::is_dropped) &&
      std::ranges::none_of(plan.objects, redefines)) {
    return {};
  }
  const std::map<std::string, const Object*> gone = find_gone(bench, plan);
  for (const ObjectPlan& each : plan.objects) {
    if (!each.result || !is_query(*each.result)) continue;
    if (each.result->type == "view" && TRY(check_view(bench, *each.result, database))) continue;
    check_names(bench, each.result->id(), each.result->definition, gone, false);
  }
  for (const TablePlan& table : plan.tables) {
    if (!table.definition) continue;
    check_names(bench, "table " + table.name(), table.definition->create(""), gone, true);
  }
  return {};
}

}  // namespace agents::engines::duckdb
