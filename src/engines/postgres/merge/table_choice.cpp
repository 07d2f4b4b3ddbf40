#include "engines/postgres/merge/table_choice.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/merge/table_text.hpp"
#include "rows/merge/definitions.hpp"

namespace agents::engines::postgres {
namespace {

void set_key(rows::Table& table, const std::vector<std::string>& names) {
  table.key.clear();
  for (const std::string& name : names) {
    const auto found = std::ranges::find(table.columns, name, &rows::Column::name);
    table.key.push_back(static_cast<std::size_t>(found - table.columns.begin()));
  }
  if (std::ranges::count(table.key, table.columns.size()) > 0) table.key.clear();
}

class TableChooser {
 public:
  TableChooser(const std::string& name, const Versions& versions, Link* link, Merge& merge,
               Draft& draft, const Job& job)
      : name_(name), versions_(versions), link_(link), merge_(merge), draft_(draft), job_(job) {
    for (const Role role : kRoles) {
      const Item* relation = versions[role].entries.relation(name);
      items_[role] = versions[role].entries.table(name);
      if (relation == items_[role]) rows_[role] = versions[role].snapshot.table(name);
    }
  }

  Result<void> run() {
    if (!merge_.takes_table(versions_.names_of(name_)) || !versions_.all_know(name_)) {
      take(Role::kOurs);
      return {};
    }
    TRY(check_rows_are_there());
    const std::uint64_t conflicts = merge_.conflicts.count;
    std::optional<Role> whole;
    if (!is_new_partition_under_cut()) {
      whole = TRY(rows::judge_table(
          name_, definitions(), [this](Role a, Role b) { return same_rows(a, b); }, merge_));
    }
    if (!whole) whole = TRY(merge_parts());
    if (!whole) return {};
    if (merge_.conflicts.count > conflicts) draft_.disputed[name_] = *whole;
    take(*whole);
    return {};
  }

 private:
  bool has(Role role) const { return items_[role] != nullptr || rows_[role] != nullptr; }
  bool is_left_out(Role role) const { return rows_[role] != nullptr && rows_[role]->excluded; }
  bool is_left_out_anywhere() const {
    return std::ranges::any_of(kRoles, [this](Role role) { return is_left_out(role); });
  }

  // To its parent, it is rows that the checkpoint lacks.
  bool is_new_partition_under_cut() const {
    return merge_.selection.cuts_tables() && !has(Role::kTheirs) &&
           std::ranges::any_of(versions_.ours.entries.lineage(name_), [&](const auto& each) {
             return versions_.theirs.entries.table(each) != nullptr;
           });
  }

  Result<void> check_rows_are_there() {
    if (is_left_out_anywhere() && std::ranges::count(merge_.selection.tables, name_) > 0) {
      return fail(ErrorCode::kInvalidArgument,
                  "the rows of " + quote(name_) + " are left out of checkpoints",
                  "the table is excluded, or the login may not read it", "choose another table");
    }
    if (is_left_out(Role::kOurs) && !rows_agree(rows_.base, rows_.theirs)) {
      merge_.settle({.kind = Conflict::Kind::kSchema,
                     .object = name_,
                     .reason = "its rows are left out of checkpoints now, so they stay"});
    }
    return {};
  }

  // An inherited column is not in its table's text, and an extension's table has none.
  rows::Texts definitions() const {
    rows::Texts texts = shown_texts(items_);
    for (const Role role : kRoles) {
      const bool says_all = items_[role] != nullptr && !contains(*texts[role], "\nINHERITS (") &&
                            !contains(*texts[role], " OF ");
      if (rows_[role] == nullptr || says_all) continue;
      std::string text = texts[role].value_or("") + "\n-- Its columns:";
      for (const rows::Column& column : rows_[role]->columns) {
        text += " " + column.name + " " + column.type + ";";
      }
      texts[role] = std::move(text);
    }
    return texts;
  }

  bool same_rows(Role one, Role other) const {
    const bool may_lose_rows = other == Role::kOurs && is_left_out(one) && !has(Role::kTheirs);
    if (may_lose_rows) return rows_.ours == nullptr || rows_.ours->pieces.empty();
    return is_left_out_anywhere() && has(Role::kOurs) && has(Role::kTheirs)
               ? true
               : rows_agree(rows_[one], rows_[other]);
  }

  void take(Role side) {
    if (const Item* item = items_[side]) draft_.entries[item->key] = {side, item};
    if (rows_[side] == nullptr) return;
    rows::Table& table = draft_.tables[name_] = *rows_[side];
    if (side == Role::kTheirs && is_left_out_anywhere() && has(Role::kOurs)) leave_out(table);
    // The key is an entry of its own, which either side may have changed.
    const Role other = side == Role::kOurs ? Role::kTheirs : Role::kOurs;
    if (rows_.base != nullptr && rows_[other] != nullptr && !draft_.disputed.contains(name_) &&
        table.key_names() == rows_.base->key_names()) {
      set_key(table, rows_[other]->key_names());
    }
  }

  static void leave_out(rows::Table& table) {
    table.excluded = true;
    table.pieces.clear();
  }

  Three<TableVersion> load_versions() const {
    Three<TableVersion> tables;
    for (const Role role : kRoles) {
      tables[role] = TableVersion::of(versions_[has(role) ? role : Role::kOurs], name_);
      if (!has(role) || is_left_out_anywhere()) tables[role].rows.pieces.clear();
    }
    return tables;
  }

  // What a condition calls it.
  std::string alias() const {
    for (const std::string& each : versions_.ours.entries.lineage(name_)) {
      const Item* table = versions_.ours.entries.table(each);
      const auto& chosen = merge_.selection.tables;
      if (table != nullptr && std::ranges::count(chosen, each) > 0) return table->entry.tag;
    }
    return items_.ours != nullptr ? items_.ours->entry.tag : name_;
  }

  // Whether the rows of both sides are of one kind.
  bool is_mergeable() const {
    const auto charset = [](const rows::Table& table) {
      return table.columns.empty() ? "" : table.columns.front().charset;
    };
    if (!has(Role::kTheirs)) return true;
    if (rows_.ours == nullptr || rows_.theirs == nullptr) return rows_.ours == rows_.theirs;
    return charset(*rows_.ours) == charset(*rows_.theirs);
  }

  // Says whose whole table the result has, if it cannot have parts of both.
  Result<std::optional<Role>> merge_parts() {
    if (!is_mergeable()) {
      const bool wins = merge_.settle({.kind = Conflict::Kind::kSchema,
                                       .object = name_,
                                       .reason = "its encoding or partitioning has changed"});
      return wins ? Role::kTheirs : Role::kOurs;
    }
    const Three<TableVersion> tables = load_versions();
    Defaults defaults(name_, versions_, link_, draft_);
    ServerSource source(tables, defaults, alias(), link_, job_);
    rows::TableMerge rows(name_, source, merge_, job_.context);
    if (const std::optional<Role> whole = TRY(rows.plan())) return whole;
    defaults.allow_sequences();
    std::vector<rows::Piece> pieces = TRY(source.merged_pieces(rows));
    take_entry(tables, rows.columns());
    if (rows_.ours == nullptr) return std::nullopt;
    rows::Table& table = draft_.tables[name_] = merged_table(tables, rows.columns());
    table.pieces = std::move(pieces);
    if (is_left_out_anywhere()) leave_out(table);
    return std::nullopt;
  }

  rows::Table merged_table(const Three<TableVersion>& tables,
                           const std::vector<rows::MergedColumn>& columns) const {
    rows::Table table{.name = name_, .note = rows_.ours->note};
    std::vector<std::string> key = tables.ours.shape.key;
    for (const rows::MergedColumn& column : columns) {
      if (!column.kept || !column.definition().stored) continue;
      table.columns.push_back(*tables[column.defined_by].stored_column(column.definition().name));
      table.columns.back().name = column.name();
      for (std::size_t i = 0; column.in.ours != nullptr && i < key.size(); ++i) {
        if (tables.ours.shape.key[i] == column.in.ours->name) key[i] = column.name();
      }
    }
    set_key(table, key);
    return table;
  }

  void take_entry(const Three<TableVersion>& tables,
                  const std::vector<rows::MergedColumn>& columns) {
    if (items_.ours == nullptr) return;
    for (const rows::MergedColumn& column : columns) {
      if (column.kept && column.in.base != nullptr && column.in.theirs == nullptr) {
        draft_.spared_columns[name_].insert(column.name());
      }
    }
    Choice& choice = draft_.entries[items_.ours->key] = {Role::kOurs, items_.ours};
    if (std::ranges::all_of(kRoles, [&](Role role) { return tables[role].parts.has_value(); })) {
      choice.composed = compose_table(name_, tables, columns, merge_);
    } else if (!merge_.selection.cuts_tables() && items_.theirs != nullptr) {
      choice.side = rows::merge_definition("table", name_, shown_texts(items_), merge_);
      choice.item = items_[choice.side];
    }
  }

  const std::string& name_;
  const Versions& versions_;
  Link* link_;
  Merge& merge_;
  Draft& draft_;
  const Job& job_;
  Three<const Item*> items_;
  Three<const rows::Table*> rows_;
};

}  // namespace

Result<void> merge_tables(const Versions& versions, Link* link, Merge& merge, Draft& draft,
                          const Job& job) {
  std::set<std::string> names;
  for (const Role role : kRoles) {
    const Version& version = versions[role];
    for (const Item& item : version.entries.items()) {
      if (item.entry.type == "TABLE") names.insert(item.table);
    }
    for (const rows::Table& table : version.snapshot.tables) {
      const bool is_an_extensions =
          version.entries.relation(table.name) == nullptr && !LargeObjects::is_part(table);
      if (is_an_extensions) names.insert(table.name);
    }
  }
  for (const std::string& name : names) {
    TRY(TableChooser(name, versions, link, merge, draft, job).run());
  }
  return {};
}

}  // namespace agents::engines::postgres
