#include "engines/duckdb/merge/goal.hpp"

#include <algorithm>

#include "engines/duckdb/merge/dependents.hpp"
#include "engines/duckdb/merge/row_writing.hpp"
#include "engines/duckdb/merge/statements.hpp"
#include "engines/duckdb/merge/transplant.hpp"
#include "engines/duckdb/merge/violations.hpp"
#include "engines/duckdb/restore/overwrite.hpp"

namespace agents::engines::duckdb {
namespace {

class GoalWriter {
 public:
  GoalWriter(const Workbench& bench, Plan plan) : bench_(bench), plan_(std::move(plan)) {}

  Result<std::optional<Manifest>> run(const Snapshot& ours) {
    const Instance& instance = bench_.instance;
    const fs::path path = instance.folder() / database_;
    for (Outcome outcome = Outcome::kRebuildsMore; outcome != Outcome::kWritten;) {
      plan_.spread_rebuilds(*bench_.states.ours);
      for (TablePlan& table : plan_.tables) {
        if (!table.is_rebuilt || table.ordered_like == nullptr) continue;
        table.take_whole(*table.ordered_like, bench_.states.theirs->definitions.at(table.name()));
      }
      if (!check_tables(bench_, plan_)) return std::nullopt;
      std::error_code ignored;
      fs::remove(path, ignored);
      TRY(write_copy(ours, path, bench_.job));
      TRY(instance.run(fmt::format("ATTACH {} AS {}", literal(path.native()), database_)));
      outcome = TRY(attempt());
      if (outcome == Outcome::kRefused) return std::nullopt;
      TRY(instance.run(fmt::format("CHECKPOINT {0}; DETACH {0}", database_)));
    }
    const LockedFile file = TRY(LockedFile::try_open(path, Use::kRead));
    Snapshot goal = TRY(capture_snapshot(file, ours, bench_.job));
    goal.metadata = ours.metadata;
    return save_snapshot(goal, bench_.job.store);
  }

 private:
  enum class Outcome { kWritten, kRefused, kRebuildsMore };

  Result<Outcome> attempt() {
    if (!TRY(define(drops_of(plan_, *bench_.states.ours)))) return Outcome::kRefused;
    if (!TRY(define(schemas_of(plan_)))) return Outcome::kRefused;
    const bool has_queries = TRY(transplant_queries(bench_, plan_, database_));
    if (!TRY(define(creations_of(plan_, !has_queries)))) return Outcome::kRefused;
    Outcome outcome = Outcome::kWritten;
    TRY(bench_.within(database_, [&] { return fill().map([&](Outcome got) { outcome = got; }); }));
    if (outcome != Outcome::kRebuildsMore) TRY(check_queries(bench_, plan_, database_));
    return outcome;
  }

  // It stops at the first refusal, of which more would follow.
  Result<bool> define(const std::vector<Statement>& statements) const {
    bool is_done = true;
    TRY(bench_.within(database_, [&]() -> Result<void> {
      for (auto each = statements.begin(); is_done && each != statements.end(); ++each) {
        const std::optional<Error> refusal = TRY(try_to_run(*each));
        if (refusal) block(each->object, "cannot " + each->aim, *refusal);
        is_done = !refusal;
      }
      return {};
    }));
    return is_done;
  }

  Result<std::optional<Error>> try_to_run(const Statement& statement) const {
    const auto done = bench_.instance.run(statement.sql);
    if (done) return std::nullopt;
    if (!is_refusal(done.error())) return Failure(done.error());
    return std::optional(done.error());
  }

  void block(const std::string& object, const std::string& words, const Error& refusal) const {
    bench_.merge.block({.kind = refusal.message.starts_with("Constraint")
                                    ? Conflict::Kind::kConstraint
                                    : Conflict::Kind::kSchema,
                        .object = object,
                        .reason = words + ": " + reason_in(refusal)});
  }

  Result<Outcome> fill() {
    const std::vector<Setback> setbacks = TRY(write_rows(bench_, plan_, database_));
    if (setbacks.empty()) return make_indexes();
    const auto is_refused = [](const Setback& each) { return each.refusal.has_value(); };
    if (std::ranges::any_of(setbacks, is_refused) &&
        TRY(list_violations(bench_, plan_, database_))) {
      return Outcome::kRefused;
    }
    bool rebuilds_more = false;
    for (const Setback& setback : setbacks) {
      TablePlan& table = *std::ranges::find(plan_.tables, setback.table, &TablePlan::name);
      rebuilds_more = rebuilds_more || !table.is_rebuilt;
      table.is_rebuilt = true;
    }
    if (rebuilds_more) return Outcome::kRebuildsMore;
    for (const Setback& setback : setbacks) {
      block(setback.table, "cannot write its rows", setback.refusal.value_or(Error()));
    }
    return Outcome::kRefused;
  }

  Result<Outcome> make_indexes() const {
    for (const Statement& statement : indexes_of(plan_)) {
      const std::optional<Error> refusal = TRY(try_to_run(statement));
      if (!refusal) continue;
      if (!TRY(list_violations(bench_, plan_, database_))) {
        block(statement.object, "cannot " + statement.aim, *refusal);
      }
      return Outcome::kRefused;
    }
    return Outcome::kWritten;
  }

  const Workbench& bench_;
  Plan plan_;
  std::string database_ = "agents_goal";
};

}  // namespace

Result<std::optional<Manifest>> write_goal(const Workbench& bench, Plan plan,
                                           const Manifest& ours) {
  return GoalWriter(bench, std::move(plan)).run(TRY(load_snapshot(ours, bench.job.store)));
}

}  // namespace agents::engines::duckdb
