#pragma once

#include <list>
#include <set>
#include <string>
#include <vector>

#include "engines/postgres/schema/archive.hpp"

namespace agents::engines::postgres {

enum class RebuildScope {
  kChanged,     // Only what differs, and what depends on that.
  kEverything,  // Every table, view, type and routine that can be rebuilt without a loss.
};

// How to get from the present definitions to the target's. It points into both, and into itself.
struct SchemaPlan {
  std::vector<const Entry*> undo;  // The present's, in the order in which they go.
  // The target's, each list in the order in which it is run.
  std::vector<const Entry*> new_owners;
  std::vector<const Entry*> before_rows;
  std::vector<const Entry*> indexes;  // With the views and functions that wait for them.
  std::vector<const Entry*> after_rows;
  std::vector<const Entry*> last;  // Event triggers, which the other steps would fire.

  std::list<Entry> amendments;  // The steps that change an object in place.

  [[nodiscard]] bool empty() const;
};

struct PlanOptions {
  RebuildScope rebuild_scope = RebuildScope::kChanged;
  std::set<std::string> kept_tables;     // Their rows are in no checkpoint.
  std::set<std::string> rebuilt_tables;  // Whatever their definitions say.
  std::string user;                      // Who will run the plan,
  std::set<std::string> roles;           // and whose objects they may change.
};

[[nodiscard]] SchemaPlan plan_schema(const Entries& present_entries, const Entries& target_entries,
                                     const PlanOptions& options);

}  // namespace agents::engines::postgres
