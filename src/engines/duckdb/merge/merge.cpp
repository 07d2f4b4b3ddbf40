#include "engines/duckdb/merge/merge.hpp"

#include <array>

#include "engines/duckdb/checkpoint/equivalence.hpp"
#include "engines/duckdb/merge/goal.hpp"
#include "engines/duckdb/merge/narrowing.hpp"
#include "engines/duckdb/merge/object_planning.hpp"
#include "engines/duckdb/merge/script.hpp"

namespace agents::engines::duckdb {
namespace {

// DuckDB copies a table faster than more rows than these pass through a merge.
constexpr std::int64_t kMaxEdits = 100'000;

// DuckDB fills what memory it is given, and cannot tell beforehand how much it needs.
constexpr std::array<Allowance, 3> kAllowances = {{{"96MB", "1"}, {}, {.memory = nullptr}}};

Result<bool> ours_equals_base(const Workbench& bench) {
  if (bench.states.ours == bench.states.base) return true;
  Merge unselected{.volatiles = bench.merge.volatiles};
  const auto counts = [&](const std::string& name) {
    const Table* table = bench.states.ours->table(name);
    if (table == nullptr) table = bench.states.base->table(name);
    return table == nullptr || takes_part(unselected, name, table->schema, table->name);
  };
  Three<std::map<std::string, std::string>> definitions;
  for (const Role role : {Role::kBase, Role::kOurs}) {
    for (const Object& object : bench.states[role]->objects) {
      if (!counts(object.type == "table" ? object.name : object.table)) continue;
      definitions[role][object.id()] = object.definition;
    }
  }
  if (definitions.base != definitions.ours) return false;
  for (const Table& table : bench.states.ours->tables) {
    const std::string& name = table.info.name;
    if (counts(name) && !TRY(hold_same_rows(bench, name, Role::kBase, Role::kOurs, false))) {
      return false;
    }
  }
  return true;
}

Result<Plan> plan_merge(const Workbench& bench, std::int64_t max_edits) {
  std::optional<bool> known;
  const IsExact is_exact = [&]() -> Result<bool> {
    if (!known) known = TRY(ours_equals_base(bench));
    return *known;
  };
  Plan plan{.tables = TRY(plan_tables(bench, is_exact, max_edits))};
  TRY(plan_objects(bench, is_exact, plan));
  return plan;
}

// Nothing if the result cannot be had, which is then a conflict.
Result<std::optional<Manifest>> merge_parts(const Workbench& bench, const Three<Manifest>& states) {
  if (bench.merge.selection.empty() && bench.merge.volatiles.empty() &&
      TRY(have_same_content({bench.instance, *bench.states.base, *bench.states.ours},
                            bench.job.context))) {
    return states.theirs;
  }
  Plan plan = TRY(plan_merge(bench, kMaxEdits));
  if (!plan.changes()) return states.ours;
  return write_goal(bench, std::move(plan), states.ours);
}

// As merge_parts(), but a database that DuckDB cannot open is one whole.
Result<std::optional<Manifest>> open_and_merge(const Three<Manifest>& states, Merge& merge,
                                               const fs::path& scratch, Allowance allowance,
                                               const Job& job) {
  std::optional<Manifest> merged;
  const auto obstacle =
      TRY(open_workbench(states, merge, scratch, allowance, job, [&](const auto& bench) {
        return merge_parts(bench, states).map([&](auto made) { merged = std::move(made); });
      }));
  if (!obstacle) return merged;
  if (!merge.selection.empty() || !merge.volatiles.empty()) {
    return Failure(retitled(*obstacle, "cannot read its tables"));
  }
  const bool wins = merge.settle(
      {.kind = Conflict::Kind::kResource,
       .reason = "it has changed since, and its tables cannot be read: " + obstacle->message});
  return wins ? states.theirs : states.ours;
}

Result<std::optional<Manifest>> merge_in_least_memory(const Three<Manifest>& states, Merge& merge,
                                                      const fs::path& scratch, const Job& job) {
  const Conflicts known = merge.conflicts;
  Result<std::optional<Manifest>> merged;
  for (const Allowance allowance : kAllowances) {
    merge.conflicts = known;
    merged = open_and_merge(states, merge, scratch, allowance, job);
    if (merged || !is_out_of_memory(merged.error())) break;
  }
  return merged;
}

}  // namespace

Result<Manifest> merge_states(const Manifest& ours, Merge& merge, const fs::path& scratch,
                              const Job& job) {
  Manifest result = ours;
  for (const Patch& patch : merge.patches) {
    std::optional<Manifest> merged = merge.decide_whole(patch, result);
    if (!merged) {
      const Three<Manifest> states{patch.base.value_or(result), result, patch.theirs};
      merged = TRY(merge_in_least_memory(states, merge, scratch, job));
    }
    if (!merged) break;  // The patches that follow would only show what this one has left undone.
    result = std::move(*merged);
  }
  return result;
}

Result<void> write_patch(Merge& merge, const ByteSink& sink, const fs::path& scratch,
                         const Job& job) {
  const Patch& patch = merge.patches.front();
  const Manifest base = patch.base.value_or(patch.theirs);
  if (base.condition == Condition::kDamaged || patch.theirs.condition == Condition::kDamaged) {
    return fail(ErrorCode::kDamaged, "a damaged file has no tables to compare", {},
                "choose another checkpoint");
  }
  const auto obstacle =
      TRY(open_workbench({base, base, patch.theirs}, merge, scratch, {}, job,
                         [&](const Workbench& bench) -> Result<void> {
                           return write_script(bench, TRY(plan_merge(bench, INT64_MAX)), sink);
                         }));
  return obstacle ? Failure(retitled(*obstacle, "cannot read its tables")) : Result<void>();
}

}  // namespace agents::engines::duckdb
