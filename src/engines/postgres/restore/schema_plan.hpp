#pragma once

#include <list>
#include <set>
#include <string>
#include <vector>

#include "engines/postgres/schema/archive.hpp"

namespace agents::engines::postgres {

enum class RebuildScope {
  kLeast,       // Only what cannot be renamed or altered, and what depends on that.
  kChanged,     // Also every table and sequence whose definition differs.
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

  std::set<std::string> locked;  // The ids of the relations that readers must leave.
  // By name: the tables that lose their rows and get the target's, those that are altered, the
  // types that get a new id, and the tables that would lose their subscription.
  std::set<std::string> rebuilt_tables;
  std::set<std::string> altered_tables;
  std::set<std::string> remade_types;
  std::set<std::string> unsubscribed;

  [[nodiscard]] bool empty() const;
};

struct PlanOptions {
  RebuildScope rebuild_scope = RebuildScope::kLeast;
  std::set<std::string> kept_tables;     // Their rows are in no checkpoint.
  std::set<std::string> rebuilt_tables;  // Whatever their definitions say.
  std::set<std::string> kept_columns;  // Those tables, and all that pass their columns on to such.
  std::set<std::string> published;     // A subscriber has a copy of these.
  std::set<std::string> subscribed;    // These are such copies.
  bool has_subscribers = false;
  std::string user;             // Who will run the plan,
  std::set<std::string> roles;  // and whose objects they may change.

  [[nodiscard]] bool is_anothers(const Entry& entry) const {
    return !entry.owner.empty() && !roles.contains(entry.owner);
  }
};

[[nodiscard]] SchemaPlan plan_schema(const Entries& present_entries, const Entries& target_entries,
                                     const PlanOptions& options);

}  // namespace agents::engines::postgres
