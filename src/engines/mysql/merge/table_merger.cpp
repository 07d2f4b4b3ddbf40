#include "engines/mysql/merge/table_merger.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/checkpoint/projection.hpp"
#include "engines/mysql/checkpoint/time_zones.hpp"
#include "engines/mysql/merge/fit.hpp"
#include "engines/mysql/merge/table_definition.hpp"
#include "engines/mysql/restore/plan.hpp"
#include "rows/merge/column_merge.hpp"
#include "rows/merge/definitions.hpp"

namespace agents::engines::mysql {
namespace {

std::vector<rows::Column> without_zone(std::vector<rows::Column> columns) {
  std::erase_if(columns, [](const rows::Column& each) { return each.name == ZoneProbe::kColumn; });
  return columns;
}

class TableMerger {
 public:
  TableMerger(const std::string& name, const Three<const State*>& states, Merge& merge,
              const Server& server, const Job& job)
      : name_(name), states_(states), merge_(merge), server_(server), job_(job) {
    for (const Role role : kRoles) {
      const Definition* table = states[role]->inventory.find(ObjectType::kTable, name);
      if (table == nullptr) continue;
      definitions_[role] = table;
      texts_[role] = shown_text(*table);
      rows_[role] = covered_rows(*states[role], *table, job.scope);
      is_covered_ = is_covered_ && rows_[role] != nullptr;
    }
  }

  Result<MergedTable> run() {
    if (!is_covered_) return merge_uncovered();
    const auto same_rows = [&](Role one, Role other) -> Result<bool> {
      return rows_[one]->sum() == rows_[other]->sum();
    };
    const std::optional<Role> whole = TRY(rows::judge_table(name_, texts_, same_rows, merge_));
    if (whole) return whole_of(*whole);
    if (definitions_.base == nullptr) definitions_.base = definitions_.ours;
    if (mixes_character_sets()) {
      const bool yields = merge_.settle(rows::conflict_over(
          name_, texts_, "one side has changed its character set, and the other its definition"));
      return whole_of(yields ? Role::kTheirs : Role::kOurs);
    }
    TRY(drop_needless_zones());
    const std::vector<std::string> chosen = merge_.selection.columns;
    if (chooses_a_timestamp()) merge_.selection.columns.emplace_back(ZoneProbe::kColumn);
    auto merged = merge_rows();
    merge_.selection.columns = chosen;
    return merged;
  }

 private:
  MergedTable whole_of(Role role) const { return table_in(*states_[role], name_); }

  // Some version lacks its rows, so they stay as they are.
  Result<MergedTable> merge_uncovered() {
    if (merge_.selection.cuts_tables()) {
      return fail(ErrorCode::kInvalidArgument,
                  "the rows of " + quote(name_) + " are left out of checkpoints");
    }
    if (rows::merge_definition("table", name_, texts_, merge_) == Role::kOurs)
      return whole_of(Role::kOurs);
    if (rows_.ours == nullptr || rows_.ours->pieces.empty()) return whole_of(Role::kTheirs);
    merge_.block(rows::conflict_over(name_, texts_,
                                     "its rows were left out then, so they cannot be merged"));
    return whole_of(Role::kOurs);
  }

  // A column's text leaves out what it inherits, so it would mean something else in the other.
  bool mixes_character_sets() const {
    const auto defaults = [&](Role role) {
      return TableParts::of(definitions_[role]->text).defaults;
    };
    return !merge_.selection.cuts_tables() && texts_.base != texts_.ours &&
           texts_.base != texts_.theirs && defaults(Role::kOurs) != defaults(Role::kTheirs);
  }

  // Where what needed them goes, later rows' time zones are no work to keep.
  Result<void> drop_needless_zones() {
    if (merge_.selection.cuts_tables() || rows_.base == nullptr || !has_zone_column(*rows_.base) ||
        has_zone_column(*rows_.theirs)) {
      return {};
    }
    for (const Role role : {Role::kBase, Role::kOurs}) {
      narrowed_[role] = TRY(
          projected(*rows_[role], without_zone(rows_[role]->columns), rows_.theirs->pieces, job_));
      rows_[role] = &narrowed_[role];
    }
    return {};
  }

  // Its time zone goes with it.
  bool chooses_a_timestamp() const {
    return has_zone_column(*rows_.theirs) &&
           std::ranges::any_of(rows_.theirs->columns, [&](const rows::Column& column) {
             return column.type.starts_with("timestamp") &&
                    std::ranges::count(merge_.selection.columns, column.name) > 0;
           });
  }

  Result<MergedTable> merge_rows() {
    TableVersions source(definitions_, rows_, server_, job_);
    rows::TableMerge table_merge(name_, source, merge_, job_.context);
    if (const std::optional<Role> whole = TRY(table_merge.plan())) return whole_of(*whole);
    Definition definition = merged_definition(definitions_, table_merge.columns(), merge_);
    rows::Table table{.name = name_};
    table.pieces = TRY(source.merged_pieces(table_merge));
    std::vector<std::string> key = rows_.ours->key_names();
    for (const rows::MergedColumn& column : table_merge.columns()) {
      if (!column.kept || !column.definition().stored) continue;
      table.columns.push_back(stored_in(column.defined_by, column));
      table.columns.back().name = column.name();
      if (column.in.ours != nullptr) std::ranges::replace(key, column.in.ours->name, column.name());
    }
    table.key = places_in(table, key);
    for (const rows::MergedColumn& column : table_merge.columns()) {
      TRY(check_retyped(column, definition, table));
    }
    std::vector<rows::Column> columns = without_zone(table.columns);
    if (!ZoneProbe::of(name_, definition.text).selection.empty())
      columns.push_back({std::string(ZoneProbe::kColumn), "text"});
    table = TRY(projected(table, columns, {}, job_));
    return MergedTable{std::move(definition), std::move(table)};
  }

  const rows::Column& stored_in(Role role, const rows::MergedColumn& column) const {
    return rows_[role]->columns.at(column.place[role]);
  }

  Result<void> check_retyped(const rows::MergedColumn& column, const Definition& definition,
                             const rows::Table& table) {
    const Role other = column.defined_by == Role::kOurs ? Role::kTheirs : Role::kOurs;
    if (!column.kept || !column.has_field(other) || !column.definition().stored) return {};
    const std::string& type = column.definition().type;
    if (column.in[other]->type == type || rows::widens(column.in[other]->type, type)) return {};
    const std::vector<std::string>& chosen = merge_.selection.columns;
    if (!chosen.empty() && std::ranges::count(chosen, column.name()) == 0) return {};
    // Any bytes read back as latin1, but as other letters.
    const bool may_mix =
        merge_.selection.cuts_tables() || merge_.on_conflict == OnConflict::kOverwrite;
    if (may_mix &&
        stored_in(other, column).charset != stored_in(column.defined_by, column).charset) {
      Conflict conflict =
          rows::conflict_over(name_, texts_, "the column's character set has changed");
      conflict.column = column.name();
      merge_.block(std::move(conflict));
      return {};
    }
    return check_fit(*TRY(server_()), TableParts::of(definition.text), table, column.name(), merge_,
                     job_);
  }

  const std::string& name_;
  const Three<const State*>& states_;
  Merge& merge_;
  const Server& server_;
  Job job_;
  Three<const Definition*> definitions_;
  rows::Texts texts_;
  Three<const rows::Table*> rows_;
  Three<rows::Table> narrowed_;
  bool is_covered_ = true;
};

}  // namespace

MergedTable table_in(const State& state, const std::string& name) {
  MergedTable table;
  if (const Definition* found = state.inventory.find(ObjectType::kTable, name))
    table.definition = *found;
  if (const rows::Table* found = state.table(name)) table.rows = *found;
  return table;
}

Result<MergedTable> merge_table(const std::string& name, const Three<const State*>& states,
                                Merge& merge, const Server& server, const Job& job) {
  return TableMerger(name, states, merge, server, job).run();
}

}  // namespace agents::engines::mysql
