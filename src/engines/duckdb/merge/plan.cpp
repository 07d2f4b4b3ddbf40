#include "engines/duckdb/merge/plan.hpp"

#include <algorithm>
#include <set>

#include "engines/duckdb/merge/fields.hpp"

namespace agents::engines::duckdb {
namespace {

const TableDefinition* definition_by(const State* state, const TablePlan& table) {
  if (state == nullptr) return table.definition ? &*table.definition : nullptr;
  const auto found = state->definitions.find(table.name());
  return found == state->definitions.end() ? nullptr : &found->second;
}

// An index goes with its table, and a comment with either.
void remake_parts_of(std::set<std::string> renewed, std::vector<ObjectPlan>& objects) {
  for (const bool is_comment : {false, true}) {
    for (ObjectPlan& object : objects) {
      if (!object.result || (object.result->type == "comment") != is_comment) continue;
      if (renewed.contains(object.result->subject)) object.is_made = true;
      if (object.is_made) renewed.insert(object.result->id());
    }
  }
}

}  // namespace

void TablePlan::take_whole(const Table& version, const TableDefinition& its_definition) {
  definition = its_definition;
  rows = "SELECT id AS place, false AS edited, * EXCLUDE (id) FROM " + stored_rows(version);
  edits.clear();
  is_theirs = is_rebuilt = &version != ours;
}

bool TablePlan::is_parent_in(const TablePlan& child, const ForeignKey& key) const {
  return table->schema == child.table->schema && equals_ignoring_case(table->name, key.parent);
}

std::string TablePlan::adapted(Role role, const std::string& text) const {
  const bool has_its_names = std::ranges::all_of(
      renames[role], [](const auto& each) { return each.first == to_lower(each.second); });
  return has_its_names ? text : with_columns_renamed(text, renames[role]);
}

bool Plan::changes() const {
  return std::ranges::any_of(tables,
                             [](const TablePlan& each) {
                               return each.changes() || each.ordered_like != nullptr;
                             }) ||
         std::ranges::any_of(objects, [](const ObjectPlan& object) {
           return object.is_made || object.is_dropped() || object.advance > 0;
         });
}

const TablePlan* Plan::table(const std::string& name) const {
  const auto found = std::ranges::find(tables, name, &TablePlan::name);
  return found == tables.end() ? nullptr : &*found;
}

const TablePlan* Plan::parent(const TablePlan& child, const ForeignKey& key) const {
  const auto found = std::ranges::find_if(tables, [&](const TablePlan& each) {
    return each.definition && each.is_parent_in(child, key);
  });
  return found == tables.end() ? nullptr : &*found;
}

void Plan::spread_rebuilds(const State& ours) {
  std::set<std::string> renewed;  // The ids of what ours has and loses, or gets anew.
  for (const ObjectPlan& object : objects) {
    if (!object.is_dropped()) continue;
    for (const std::string& user : object.ours->users) renewed.insert("table " + user);
  }
  for (const TablePlan* each : parents_first(*this, &ours)) {
    TablePlan& child = tables[static_cast<std::size_t>(each - tables.data())];
    bool must_go = renewed.contains("table " + child.name());
    for (const ForeignKey& key : ours.definitions.at(child.name()).foreign_keys()) {
      must_go = must_go || std::ranges::any_of(tables, [&](const TablePlan& other) {
                  return other.is_dropped() && other.is_parent_in(child, key);
                });
    }
    if (must_go && child.definition) child.is_rebuilt = true;
    if (child.is_dropped()) renewed.insert("table " + child.name());
  }
  remake_parts_of(std::move(renewed), objects);
}

std::vector<const TablePlan*> parents_first(const Plan& plan, const State* state) {
  std::vector<const TablePlan*> order;
  std::set<const TablePlan*> seen;
  const std::function<void(const TablePlan&)> place = [&](const TablePlan& table) {
    const TableDefinition* definition = definition_by(state, table);
    if (definition == nullptr || !seen.insert(&table).second) return;
    for (const ForeignKey& key : definition->foreign_keys()) {
      for (const TablePlan& other : plan.tables) {
        if (other.is_parent_in(table, key)) place(other);
      }
    }
    order.push_back(&table);
  };
  for (const TablePlan& table : plan.tables) place(table);
  return order;
}

}  // namespace agents::engines::duckdb
