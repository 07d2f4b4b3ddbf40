#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "engines/mysql/checkpoint/state.hpp"
#include "engines/mysql/restore/alteration.hpp"
#include "engines/mysql/schema/table_parts.hpp"

namespace agents::engines::mysql {

// A table that is changed in place.
struct KeptTable {
  const Definition* now = nullptr;
  const Definition* wanted = nullptr;
  const rows::Table* wanted_rows = nullptr;
  Alteration alteration;
  rows::Table rows;              // The present ones, with the columns that stay or come.
  std::set<std::string> events;  // INSERT, UPDATE or DELETE, if its rows need them.
};

// Something that holds up a rollback, unless it is left as it is.
struct Obstacle {
  Definition object;
  Error error;
};

// The steps from one state to another. It depends on no earlier plan, so after an interruption a
// new one takes up wherever the old one stopped. It points into the two states.
struct Plan {
  // What the states do not tell.
  struct Terms {
    Product product;
    std::function<bool(const Definition& trigger)> may_renew;
    // Whether a table gets that column in place. If it is empty, none does.
    std::function<bool(const TableParts::Column& column, bool has_key)> may_add;
    std::set<std::string> renewed_triggers;  // In any case.
    std::set<std::string> unalterable;       // Tables, by their present names.
    bool refills_plain_tables = false;       // Although that could fail half done.
  };

  std::vector<const Definition*> drops;     // Of the present.
  std::vector<const Definition*> creates;   // Of the target, and in its order.
  std::vector<KeptTable> refills;           // Their rows are written first,
  std::vector<KeptTable> alters;            // and then these are altered.
  Renames renames;                          // Of some of the latter.
  std::vector<const Definition*> recounts;  // Of the target: the other counters that differ.
  std::vector<const Definition*> spared;    // Of the present: the target could not see them.
  std::vector<Obstacle> obstacles;

  // It reads from the store the rows that the refills need.
  static Result<Plan> between(const State& present, const State& target, const Terms& terms,
                              const Job& job);

  [[nodiscard]] bool is_empty() const {
    return drops.empty() && creates.empty() && refills.empty() && alters.empty() &&
           recounts.empty();
  }
};

// Whether both are the same object, whatever their rows and counters.
[[nodiscard]] bool same_definition(const Definition& a, const Definition& b);

// Null if the state does not hold the table's rows, or the scope leaves them out.
[[nodiscard]] const rows::Table* covered_rows(const State& state, const Definition& table,
                                              const Scope& scope);

// Whether an expression of the table may depend on NO_UNSIGNED_SUBTRACTION.
[[nodiscard]] bool subtracts_unsigned(const Definition& table);

}  // namespace agents::engines::mysql
