#pragma once

#include <set>
#include <string>
#include <vector>

#include "engines/mysql/checkpoint/state.hpp"

namespace agents::engines::mysql {

// The steps from one state to another. It depends on nothing else, so after an interruption a new
// plan takes up wherever the old one stopped. It points into the two states.
struct Plan {
  std::vector<const Definition*> drops;    // Of the present; an object that differs is made anew.
  std::vector<const Definition*> creates;  // Of the target, as are the rest, and in its order.
  std::vector<const Definition*> refills;  // Tables that stay, but whose rows differ.
  std::vector<const Definition*>
      recounts;  // Tables and sequences that stay, but not their counter.
  std::vector<const Definition*>
      spared;  // Of the present: not in the target, which could not see them.

  static Result<Plan> between(const State& present, const State& target, const Scope& scope,
                              const std::set<std::string>& renewed_triggers = {});
};

// Whether both are the same object, whatever their rows and counters.
[[nodiscard]] bool same_definition(const Definition& a, const Definition& b);

// Null if the state does not hold the table's rows, or the scope leaves them out.
[[nodiscard]] const rows::Table* covered_rows(const State& state, const Definition& table,
                                              const Scope& scope);

// Whether an expression of the table may depend on NO_UNSIGNED_SUBTRACTION.
[[nodiscard]] bool subtracts_unsigned(const Definition& table);

}  // namespace agents::engines::mysql
