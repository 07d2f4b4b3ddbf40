#include "engines/duckdb/merge/table_planning.hpp"

#include <algorithm>
#include <set>

#include "engines/duckdb/merge/edits.hpp"
#include "engines/duckdb/merge/fields.hpp"
#include "engines/duckdb/merge/narrowing.hpp"
#include "rows/merge/definitions.hpp"

namespace agents::engines::duckdb {
namespace {

using rows::MergedColumn;

Three<Renames> renames_among(const std::vector<MergedColumn>& columns) {
  Three<Renames> renames;
  for (const MergedColumn& column : columns) {
    const auto has_other_name = [&](Role role) {
      return column.in[role] != nullptr && column.in[role]->name != column.name();
    };
    if (!column.kept || std::ranges::none_of(kRoles, has_other_name)) continue;
    for (const Role role : kRoles) {
      if (column.in[role] == nullptr) continue;
      renames[role][to_lower(column.in[role]->name)] = column.name();
    }
  }
  return renames;
}

class TablePlanner {
 public:
  TablePlanner(const Workbench& bench, std::string name, std::size_t number)
      : bench_(bench),
        name_(std::move(name)),
        edits_(fmt::format("memory.main.edits_{}", number)),
        keys_(fmt::format("memory.main.keys_{}", number)),
        tables_(bench.tables(name_)) {
    for (const Role role : kRoles) {
      if (tables_[role] == nullptr) continue;
      any_ = tables_[role];
      texts_[role] = definition(role).create(local_name(any_->schema, any_->name));
    }
  }

  Result<TablePlan> run(const IsExact& is_exact, std::int64_t max_edits) {
    if (!takes_part(bench_.merge, name_, any_->schema, any_->name)) return whole(Role::kOurs);
    const auto same_rows = [&](Role one, Role other) {
      const bool is_incoming = one != Role::kOurs && other != Role::kOurs;
      return hold_same_rows(bench_, name_, one, other, is_incoming);
    };
    const auto winner = TRY(rows::judge_table(name_, texts_, same_rows, bench_.merge));
    const bool is_unaltered = texts_.base == texts_.ours && texts_.base == texts_.theirs;
    if (winner && (winner == Role::kOurs || !is_unaltered)) return whole(*winner);
    if (tables_.base == nullptr || !are_alike(*tables_.base, *tables_.theirs)) {
      return merge_rows(std::nullopt);
    }
    const std::int64_t incoming = TRY(note_changes_of(Role::kTheirs));
    if (incoming > max_edits && is_unaltered && definition(Role::kOurs).is_complete &&
        !bench_.merge.selection.cuts_tables()) {
      if (winner) return whole(Role::kTheirs);
      if (TRY(note_changes_of(Role::kOurs)) < incoming) return merge_rows(Role::kOurs);
      TRY(note_changes_of(Role::kTheirs));
    }
    TablePlan plan = TRY(merge_rows(Role::kTheirs));
    if (winner && TRY(is_exact())) plan.ordered_like = tables_.theirs;
    return plan;
  }

 private:
  Result<std::int64_t> note_changes_of(Role side) const {
    return note_differing_rows(bench_, name_, Role::kBase, side);
  }

  const TableDefinition& definition(Role role) const {
    return bench_.states[role]->definitions.at(name_);
  }

  TablePlan whole(Role role) const {
    TablePlan plan{.table = any_, .ours = tables_.ours};
    if (tables_[role] != nullptr) plan.take_whole(*tables_[role], definition(role));
    return plan;
  }

  // If a side's changes were noted last, only the rows under their keys are merged. All others are
  // those of the other side.
  Result<TablePlan> merge_rows(std::optional<Role> noted) const {
    TableVersions versions(bench_, name_);
    if (noted) {
      TRY(note_their_keys(bench_, name_, Role::kBase, *noted, keys_));
      TRY(versions.narrow(keys_));
    }
    rows::TableMerge merge(name_, versions, bench_.merge, bench_.job.context);
    if (const std::optional<Role> winner = TRY(merge.plan())) return whole(*winner);
    if (const auto staged = stage_edits(bench_, versions, merge, edits_); !staged) {
      if (!is_refusal(staged.error())) return Failure(staged.error());
      bench_.merge.block(
          {.kind = Conflict::Kind::kSchema, .object = name_, .reason = reason_in(staged.error())});
      return whole(Role::kOurs);
    }
    TablePlan plan{.table = any_, .ours = tables_.ours, .renames = renames_among(merge.columns())};
    plan.definition = merged_definition(merge.columns(), plan);
    plan.is_rebuilt = plan.definition != definition(Role::kOurs);
    if (TRY(bench_.count(edits_)) > 0) plan.edits = edits_;
    if (noted == Role::kOurs) return add_to_theirs(merge, plan.edits);
    plan.rows = rows_after_edits(stored_rows(*tables_.ours), merge, plan.edits);
    return plan;
  }

  TablePlan add_to_theirs(const rows::TableMerge& merge, const std::string& edits) const {
    const std::string is_noted = is_under(keys_, *any_);
    const std::string merged = rows_after_edits(
        fmt::format("(FROM {} WHERE {})", stored_rows(*tables_.ours), is_noted), merge, edits);
    TablePlan plan = whole(Role::kTheirs);
    plan.rows = fmt::format("FROM ({}) WHERE NOT {} UNION ALL (FROM ({}) ORDER BY place)",
                            plan.rows, is_noted, merged);
    plan.is_theirs = false;
    return plan;
  }

  TableDefinition merged_definition(const std::vector<MergedColumn>& columns,
                                    const TablePlan& plan) const {
    TableDefinition merged{.constraints = merged_constraints(plan),
                           .is_complete = definition(Role::kOurs).is_complete};
    for (const MergedColumn& column : columns) {
      if (!column.kept) continue;
      const rows::ColumnShape& shape = column.definition();
      merged.columns.push_back(
          {column.name(), shape.type,
           shape.stored ? shape.definition : plan.adapted(column.defined_by, shape.definition),
           shape.stored});
      merged.is_complete = merged.is_complete && definition(column.defined_by).is_complete;
    }
    return merged;
  }

  // They have no names, so each is known by its text.
  std::vector<std::string> merged_constraints(const TablePlan& plan) const {
    if (tables_.base == nullptr || bench_.merge.selection.cuts_tables()) {
      return definition(Role::kOurs).constraints;
    }
    Three<std::set<std::string>> known;
    for (const Role role : kRoles) {
      for (const std::string& text : definition(role).constraints) {
        known[role].insert(with_columns_renamed(text, plan.renames[role]));
      }
    }
    const bool theirs_leads = known.ours == known.base && known.theirs != known.base;
    std::vector<std::string> merged;
    for (const Role side : {Role::kOurs, Role::kTheirs}) {
      for (const std::string& text : definition(side).constraints) {
        const std::string key = with_columns_renamed(text, plan.renames[side]);
        const bool was_in_base = known.base.contains(key);
        const bool stays = side == Role::kOurs
                               ? !theirs_leads && (!was_in_base || known.theirs.contains(key))
                               : theirs_leads || (!was_in_base && !known.ours.contains(key));
        if (stays) merged.push_back(plan.adapted(side, text));
      }
    }
    return merged;
  }

  const Workbench& bench_;
  std::string name_;
  std::string edits_;
  std::string keys_;
  Three<const Table*> tables_;
  const Table* any_ = nullptr;
  rows::Texts texts_;
};

}  // namespace

bool takes_part(Merge& merge, const std::string& name, const std::string& schema,
                const std::string& bare_name) {
  return merge.takes_table({name, to_lower(name), schema + "." + bare_name});
}

Result<std::vector<TablePlan>> plan_tables(const Workbench& bench, const IsExact& is_exact,
                                           std::int64_t max_edits) {
  std::set<std::string> names;
  for (const Role role : kRoles) {
    for (const Table& table : bench.states[role]->tables) names.insert(table.info.name);
  }
  std::vector<TablePlan> plans;
  for (const std::string& name : names) {
    TRY(bench.job.context.check());
    plans.push_back(TRY(TablePlanner(bench, name, plans.size()).run(is_exact, max_edits)));
  }
  return plans;
}

}  // namespace agents::engines::duckdb
