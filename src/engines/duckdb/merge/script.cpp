#include "engines/duckdb/merge/script.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "engines/duckdb/merge/dependents.hpp"
#include "engines/duckdb/merge/script_rows.hpp"
#include "engines/duckdb/merge/statements.hpp"

namespace agents::engines::duckdb {
namespace {

class ScriptWriter {
 public:
  ScriptWriter(const Workbench& bench, Plan plan, const ByteSink& sink)
      : bench_(bench), plan_(std::move(plan)), sink_(sink) {}

  Result<void> run() {
    std::ignore = bench_.instance.run("SET GLOBAL TimeZone = 'UTC'");  // It may lack ICU.
    for (TablePlan& table : plan_.tables) TRY(prepare(table));
    plan_.spread_rebuilds(*bench_.states.ours);
    if (!check_tables(bench_, plan_) || bench_.merge.conflicts.blocking) {
      const Conflict& conflict = bench_.merge.conflicts.listed.front();
      return fail(ErrorCode::kUnsupported, "no script can change " + quote(conflict.object),
                  conflict.reason, "choose other tables");
    }
    const std::vector<const TablePlan*> tables = parents_first(plan_);
    for (const TablePlan* table : tables) TRY(stash(*table));
    TRY(write_all(drops_of(plan_, *bench_.states.ours)));
    if (drops_what_checks_remember()) TRY(commit());
    TRY(write_all(schemas_of(plan_)));
    TRY(write_all(creations_of(plan_)));
    for (const TablePlan* table : std::views::reverse(tables)) TRY(delete_rows(*table));
    for (const TablePlan* table : tables) TRY(add_rows(*table));
    if (indexes_edited_table()) TRY(commit());
    TRY(write_all(indexes_of(plan_)));
    return commit();
  }

 private:
  Result<void> write(const std::string& statement) {
    if (!std::exchange(in_transaction_, true)) TRY(sink_("BEGIN;\n"));
    return sink_(statement + ";\n");
  }

  Result<void> write_all(const std::vector<Statement>& statements) {
    for (const Statement& statement : statements) TRY(write(statement.sql));
    return {};
  }

  Result<void> commit() {
    lost_children_.clear();
    return std::exchange(in_transaction_, false) ? sink_("COMMIT;\n") : Result<void>();
  }

  // DuckDB deletes no row that has children, not even to insert it again.
  Result<void> prepare(TablePlan& table) {
    if (table.edits.empty()) return {};
    if (hides_rowid(table) && table.ours->info.primary_key.empty()) {
      const State& theirs = *bench_.states.theirs;
      table.take_whole(*theirs.table(table.name()), theirs.definitions.at(table.name()));
      return {};
    }
    const ScriptedEdits& edits =
        edits_.emplace(&table, TRY(ScriptedEdits::of(bench_, plan_, table))).first->second;
    for (const TablePlan* child : parents_first(plan_)) {
      for (const ForeignKey& key : child->definition->foreign_keys()) {
        if (!table.is_parent_in(*child, key)) continue;
        const bool may_return = key.parent_columns != table.ours->info.primary_key &&
                                edits.deletes() > 0 && edits.inserts() > 0;
        const bool needs_order = child == &table && (edits.deletes() > 1 || edits.inserts() > 1);
        table.is_rebuilt = table.is_rebuilt || edits.moves() > 0 || may_return || needs_order;
      }
    }
    return {};
  }

  static bool is_stashed(const TablePlan& table) { return table.is_rebuilt && !table.is_theirs; }

  // It is no temporary table, so that a script that is stopped loses nothing.
  static std::string stash_of(const TablePlan& table) {
    return kDialect.quote("agents stash of " + table.name());
  }

  Result<void> stash(const TablePlan& table) {
    if (!is_stashed(table)) return {};
    const std::string name = stash_of(table);
    TRY(write(fmt::format("CREATE TABLE {} AS SELECT {} FROM {}", name, column_list(table),
                          table.sql_name())));
    if (table.edits.empty()) return {};
    TRY(edits_.at(&table).write_deletes(name, write_));
    return edits_.at(&table).write_the_rest(name, write_);
  }

  const ScriptedEdits* edits_in_place(const TablePlan* table) const {
    return table == nullptr || table->is_rebuilt || table->edits.empty() ? nullptr
                                                                         : &edits_.at(table);
  }

  // Until the commit, a dropped index is still enforced, and a dropped child still has its rows.
  bool drops_what_checks_remember() const {
    const auto is_enforced = [&](const ObjectPlan& each) {
      if (!each.is_dropped() || each.ours->type != "index") return false;
      const TablePlan* table = plan_.table(each.ours->table);
      return !table->is_dropped() && (each.result || edits_in_place(table) != nullptr);
    };
    const auto is_child = [&](const TablePlan& table) {
      return table.is_dropped() &&
             std::ranges::any_of(table.ours->info.foreign_keys, [&](const ForeignKeyInfo& key) {
               return edits_in_place(plan_.table(key.referenced_table)) != nullptr;
             });
    };
    return std::ranges::any_of(plan_.objects, is_enforced) ||
           std::ranges::any_of(plan_.tables, is_child);
  }

  bool indexes_edited_table() const {
    return std::ranges::any_of(plan_.objects, [&](const ObjectPlan& each) {
      return each.is_made && each.result->type == "index" &&
             edits_in_place(plan_.table(each.result->table)) != nullptr;
    });
  }

  Result<void> delete_rows(const TablePlan& table) {
    const ScriptedEdits* edits = edits_in_place(&table);
    if (edits == nullptr || edits->deletes() + edits->moves() == 0) return {};
    if (lost_children_.contains(&table)) TRY(commit());
    TRY(edits->write_deletes(table.sql_name(), write_));
    for (const ForeignKey& key : table.definition->foreign_keys()) {
      lost_children_.insert(plan_.parent(table, key));
    }
    return {};
  }

  Result<void> add_rows(const TablePlan& table) {
    if (table.is_theirs) return write_inserts(bench_, table, table.rows, table.sql_name(), write_);
    if (const ScriptedEdits* edits = edits_in_place(&table)) {
      return edits->write_the_rest(table.sql_name(), write_);
    }
    if (!is_stashed(table)) return {};
    for (const std::string& statement : TRY(refill_from(bench_, table, stash_of(table)))) {
      TRY(write(statement));
    }
    return {};
  }

  const Workbench& bench_;
  Plan plan_;
  const ByteSink& sink_;
  StatementSink write_ = [this](const std::string& statement) { return write(statement); };
  std::map<const TablePlan*, ScriptedEdits> edits_;
  std::set<const TablePlan*> lost_children_;  // The parents of rows that this transaction deletes.
  bool in_transaction_ = false;
};

}  // namespace

Result<void> write_script(const Workbench& bench, Plan plan, const ByteSink& sink) {
  return ScriptWriter(bench, std::move(plan), sink).run();
}

}  // namespace agents::engines::duckdb
