#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engines/duckdb/merge/workbench.hpp"

namespace agents::engines::duckdb {

// What a merge makes of a table.
struct TablePlan {
  const Table* table = nullptr;  // Any version of it, for its names.
  const Table* ours = nullptr;
  std::optional<TableDefinition> definition;  // Nothing if the result lacks it.
  // A query for the result: each row's `place` in the order, whether it is `edited`, its values.
  std::string rows;
  std::string edits;        // As in stage_edits(). If it is empty, `rows` come in their order.
  bool is_theirs = false;   // They are all those of theirs.
  bool is_rebuilt = false;  // It is created, after any that ours has is dropped.
  const Table* ordered_like = nullptr;  // Its rows must end up in that version's order.
  Three<Renames> renames;               // Of the columns that have had several names.

  [[nodiscard]] const std::string& name() const { return table->info.name; }
  [[nodiscard]] std::string sql_name() const { return local_name(table->schema, table->name); }
  [[nodiscard]] bool is_dropped() const { return ours != nullptr && (is_rebuilt || !definition); }
  [[nodiscard]] bool changes() const { return is_rebuilt || is_dropped() || !edits.empty(); }
  // Has the result be that version, of ours or theirs.
  void take_whole(const Table& version, const TableDefinition& its_definition);
  [[nodiscard]] bool is_parent_in(const TablePlan& child, const ForeignKey& key) const;
  // A version's index, constraint or generated column, with the result's names for the columns.
  [[nodiscard]] std::string adapted(Role role, const std::string& text) const;
};

// What it makes of any other object.
struct ObjectPlan {
  const Object* ours = nullptr;
  std::optional<Object> result;
  bool is_made = false;      // It is created, after any that ours has is dropped.
  std::int64_t advance = 0;  // How many numbers are then taken from a sequence.

  [[nodiscard]] bool is_dropped() const { return ours != nullptr && (is_made || !result); }
};

struct Plan {
  std::vector<TablePlan> tables;
  std::vector<ObjectPlan> objects;  // In the order of theirs, and then those that only ours has.

  [[nodiscard]] bool changes() const;
  // Null if there is none.
  [[nodiscard]] const TablePlan* table(const std::string& name) const;
  [[nodiscard]] const TablePlan* parent(const TablePlan& child, const ForeignKey& key) const;

  // DuckDB drops no parent before its children, and no sequence before the tables that use it. So
  // this has those rebuilt, and the indexes and comments made that go with what is dropped.
  void spread_rebuilds(const State& ours);
};

// The tables in an order in which they can be created, by the definitions of the result, or else by
// those of the state.
[[nodiscard]] std::vector<const TablePlan*> parents_first(const Plan& plan,
                                                          const State* state = nullptr);

}  // namespace agents::engines::duckdb
