#include "workspace/hiding/cells.hpp"

#include <algorithm>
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

template <class Hides>
void mask_row(RowChange& row, const Hides& hides) {
  const std::string mask(sql::kMask);
  for (Cell& cell : row.key) {
    if (hides(cell.column)) cell.value = mask;
  }
  for (CellChange& cell : row.cells) {
    if (!hides(cell.column)) continue;
    if (row.kind != ChangeKind::kAdded) cell.before = mask;
    if (row.kind != ChangeKind::kRemoved) cell.after = mask;
  }
}

}  // namespace

CellMask CellMask::of_everything() {
  return CellMask({.patterns = sql::ColumnPatterns({"*"})});
}

bool CellMask::hides(const std::string& table, const std::string& column) const {
  const std::string name = sql::folded(column);
  if (const sql::Relation* relation = hidden_.find(table)) {
    if (relation->has_column(name)) return relation->hidden.contains(name);
    return relation->hides() || hidden_.patterns.names_table(relation->name);
  }
  // It may have been a partition of a table with hidden columns, or have had that one's rows.
  const auto is_hidden_there = [&](const auto& each) { return each.second.hidden.contains(name); };
  return hidden_.patterns.decide({}, bare_table_name(table), name) == true ||
         hidden_.patterns.singles_out(name) ||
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

// Whether the table came as one with hidden columns went, or the reverse, as in a rename.
bool CellMask::takes_place_of_hidden(const DatabaseChanges& changes,
                                     const std::string& table) const {
  const auto own = std::ranges::find_if(changes.objects, [&](const ObjectChange& each) {
    return each.type == "table" && each.name == table && each.kind != ChangeKind::kModified;
  });
  return own != changes.objects.end() &&
         std::ranges::any_of(changes.objects, [&](const ObjectChange& other) {
           if (other.type != "table" || other.kind == own->kind) return false;
           const auto is_hidden = [&](const std::string& name) {
             return hidden_.patterns.decide({}, bare_table_name(other.name), name) == true;
           };
           return other.kind != ChangeKind::kModified &&
                  std::ranges::any_of(names_in_definition(other.before + other.after), is_hidden);
         });
}

bool CellMask::may_hide_any(const std::string& table) const {
  const sql::Relation* relation = hidden_.find(table);
  return relation == nullptr || relation->hides() || hidden_.patterns.names_table(relation->name);
}

void CellMask::apply(DatabaseChanges& changes) const {
  for (TableChange& table : changes.tables) {
    const bool hides_all = takes_place_of_hidden(changes, table.name);
    const std::set<std::string> moved = moved_in(changes, table.name);
    std::map<std::string, bool> known;
    const auto is_hidden = [&](const std::string& column) {
      const auto [entry, is_new] = known.emplace(column, true);
      if (is_new && !hides_all) {
        entry->second = moved.contains(sql::folded(column)) || hides(table.name, column);
      }
      return entry->second;
    };
    for (RowChange& row : table.rows) mask_row(row, is_hidden);
  }
  for (ObjectChange& object : changes.objects) {
    if (may_hide_any(object.name) || takes_place_of_hidden(changes, object.name)) {
      std::erase_if(object.details, rows::may_show_dropped_value);
    }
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
