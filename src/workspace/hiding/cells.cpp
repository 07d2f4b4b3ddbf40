#include "workspace/hiding/cells.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "base/text.hpp"
#include "rows/dropped_column.hpp"
#include "sql/hiding/messages.hpp"

namespace agents::workspace {
namespace {

std::set<std::string> names_in_definition(std::string_view definition) {
  std::set<std::string> names;
  for (const sql::Token& token : sql::tokenize(definition, {.backtick_identifiers = true})) {
    names.insert(sql::folded(token.spelled()));
  }
  return names;
}

std::string bare_table_name(const std::string& table) {
  return sql::folded(replace_all(split(table, '.').back(), "\"", ""));
}

struct Secrecy {
  bool before = true;
  bool after = true;
};

void mask_row(RowChange& row, const std::function<Secrecy(const std::string&)>& secrecy_of) {
  const std::string mask(sql::kMask);
  const bool has_before = row.kind != ChangeKind::kAdded;
  const bool has_after = row.kind != ChangeKind::kRemoved;
  for (Cell& cell : row.key) {
    const Secrecy secrecy = secrecy_of(cell.column);
    if (has_before ? secrecy.before : secrecy.after) cell.value = mask;
  }
  for (CellChange& cell : row.cells) {
    const Secrecy secrecy = secrecy_of(cell.column);
    if (has_before && secrecy.before) cell.before = mask;
    if (has_after && secrecy.after) cell.after = mask;
  }
}

}  // namespace

CellMask CellMask::of_everything() {
  return CellMask({.patterns = sql::ColumnPatterns({"*"})});
}

bool CellMask::hides(const std::string& table, const std::string& column) const {
  const std::string name = sql::folded(column);
  const sql::Relation* relation = hidden_.find(table);
  return relation == nullptr || !relation->has_column(name) || relation->hidden.contains(name);
}

// An admitted write copies nothing hidden, but it can move rows into a new partition.
bool CellMask::hides_written(const std::string& table, const std::string& column) const {
  const std::string name = sql::folded(column);
  const sql::Relation* relation = hidden_.find(table);
  if (relation != nullptr && relation->has_column(name)) return relation->hidden.contains(name);
  const auto is_hidden_there = [&](const auto& each) { return each.second.hidden.contains(name); };
  return hidden_.patterns.decide({}, bare_table_name(table), name) == true ||
         std::ranges::any_of(hidden_.relations, is_hidden_there);
}

// The columns that came when a hidden one went: they may be the same under another name.
std::set<std::string> CellMask::moved_in(const DatabaseChanges& changes,
                                         const std::string& table) const {
  for (const ObjectChange& object : changes.objects) {
    if (object.type != "table" || object.name != table) continue;
    const std::set<std::string> before = names_in_definition(object.before);
    std::set<std::string> after = names_in_definition(object.after);
    const auto was_hidden = [&](const std::string& name) {
      return after.contains(name) != before.contains(name) && hidden_.patterns.singles_out(name);
    };
    if (object.kind != ChangeKind::kModified ||
        (std::ranges::none_of(before, was_hidden) && std::ranges::none_of(after, was_hidden))) {
      break;
    }
    for (const std::string& name : before) {
      if (after.erase(name) == 0) after.insert(name);
    }
    return after;
  }
  return {};
}

// Whether one table came and another went, and a pattern names one of them, as in a rename.
// The catalog then no longer tells what was made of that one.
bool CellMask::moves_hidden_table(const DatabaseChanges& changes) const {
  std::set<ChangeKind> kinds;
  bool any_is_named = false;
  for (const ObjectChange& object : changes.objects) {
    if (object.type != "table" || object.kind == ChangeKind::kModified) continue;
    kinds.insert(object.kind);
    // A column that is hidden in every table stays so.
    const auto is_hidden = [&](const std::string& name) {
      return hidden_.patterns.decide({}, bare_table_name(object.name), name) == true &&
             hidden_.patterns.decide({}, "*", name) != true;
    };
    any_is_named =
        any_is_named ||
        std::ranges::any_of(names_in_definition(object.before + object.after), is_hidden);
  }
  return kinds.size() > 1 && any_is_named;
}

bool CellMask::may_hide_any(const std::string& table) const {
  const sql::Relation* relation = hidden_.find(table);
  return relation == nullptr || relation->hides();
}

void CellMask::apply(DatabaseChanges& changes, Author author) const {
  const bool is_admitted = author == Author::kThisView;
  const bool hides_all = !is_admitted && moves_hidden_table(changes);
  for (TableChange& table : changes.tables) {
    const std::set<std::string> moved = moved_in(changes, table.name);
    std::map<std::string, Secrecy> known;
    const auto secrecy_of = [&](const std::string& column) {
      const auto [entry, is_new] = known.try_emplace(column);
      if (is_new && !hides_all && !moved.contains(sql::folded(column))) {
        const bool is_hidden = hides(table.name, column);
        entry->second = {is_hidden, is_admitted ? hides_written(table.name, column) : is_hidden};
      }
      return entry->second;
    };
    for (RowChange& row : table.rows) mask_row(row, secrecy_of);
  }
  for (ObjectChange& object : changes.objects) {
    std::erase_if(object.details, rows::may_show_dropped_value);
  }
}

void CellMask::apply(Conflict& conflict) const {
  const std::string mask(sql::kMask);
  for (Cell& cell : conflict.key) {
    if (hides(conflict.object, cell.column)) cell.value = mask;
  }
  const bool is_of_rows =
      conflict.kind == Conflict::Kind::kRow || conflict.kind == Conflict::Kind::kConstraint;
  const bool is_hidden = conflict.column.empty() ? may_hide_any(conflict.object)
                                                 : hides(conflict.object, conflict.column);
  for (std::optional<Value>* side : {&conflict.base, &conflict.ours, &conflict.theirs}) {
    if (!is_of_rows || !is_hidden || !*side) continue;
    const bool is_count = conflict.column.empty() && std::holds_alternative<std::int64_t>(**side);
    if (!is_count) *side = mask;
  }
  conflict.reason = without_values(conflict.reason);
}

std::string CellMask::without_values(std::string_view message) const {
  return sql::without_values(message, hidden_);
}

}  // namespace agents::workspace
