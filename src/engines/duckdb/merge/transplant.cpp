#include "engines/duckdb/merge/transplant.hpp"

#include <ranges>
#include <set>

#include "engines/duckdb/merge/statements.hpp"

namespace agents::engines::duckdb {
namespace {

// DuckDB copies only whole databases, so one is cut down to what is wanted.
Result<void> cut_down(const Workbench& bench, const Plan& plan,
                      const std::set<std::string>& wanted) {
  const State& theirs = *bench.states.theirs;
  for (const Object& object : theirs.objects) {
    if (wanted.contains(object.subject)) TRY(bench.instance.run(removal_of(object)));
  }
  const std::vector<const TablePlan*> tables = parents_first(plan, &theirs);
  for (const TablePlan* table : std::views::reverse(tables)) {
    TRY(bench.instance.run("DROP TABLE " + table->sql_name()));
  }
  for (const Object& object : std::views::reverse(theirs.objects)) {
    if (object.type == "table" || !object.subject.empty() || wanted.contains(object.id())) continue;
    TRY(bench.instance.run(removal_of(object)));
  }
  return {};
}

}  // namespace

Result<bool> transplant_queries(const Workbench& bench, const Plan& plan,
                                const std::string& database) {
  std::set<std::string> wanted;
  for (const ObjectPlan& each : plan.objects) {
    if (!each.is_made || !is_query(*each.result)) continue;
    wanted.insert({each.result->id(), "schema " + each.result->schema});
  }
  if (wanted.empty()) return true;
  const Instance& instance = bench.instance;
  TRY(instance.run("ATTACH ':memory:' AS agents_cutting"));
  const auto copied = bench.within("agents_cutting", [&]() -> Result<void> {
    TRY(instance.run(fmt::format("COPY FROM DATABASE {} TO agents_cutting (SCHEMA)",
                                 bench.states.theirs->database)));
    TRY(cut_down(bench, plan, wanted));
    return instance.run(fmt::format("COPY FROM DATABASE agents_cutting TO {} (SCHEMA)", database));
  });
  if (!copied && !is_refusal(copied.error())) return Failure(copied.error());
  TRY(instance.run("DETACH agents_cutting"));
  return copied.has_value();
}

}  // namespace agents::engines::duckdb
