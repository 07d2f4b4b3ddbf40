#include "engines/postgres/restore/schema_plan.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "engines/postgres/restore/callers.hpp"
#include "engines/postgres/restore/plan_steps.hpp"
#include "engines/postgres/schema/ddl_text.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/schema/undumped.hpp"

namespace agents::engines::postgres {
namespace {

// What else a rebuild of everything touches depends on one of these.
constexpr std::array<std::string_view, 9> kRebuiltTypes = {
    "AGGREGATE", "DOMAIN", "FUNCTION", "MATERIALIZED VIEW", "PROCEDURE", "SEQUENCE",
    "TABLE",     "TYPE",   "VIEW"};

bool stores_results(const Vertex* user) {
  const auto has = [&](std::string_view words) { return contains(user->entry->create, words); };
  return user->is("INDEX") || user->is("CONSTRAINT") ||
         (user->is("TABLE") && (has(" GENERATED ALWAYS AS (") || has("\nPARTITION BY ")));
}

void mark_results_of(Vertex& vertex) {
  std::set<Vertex*> seen = {&vertex};
  for (std::vector<Vertex*> waiting = {&vertex}; !waiting.empty();) {
    const Vertex& function = *waiting.back();
    waiting.pop_back();
    const bool is_immutable =
        function.is("OPERATOR") || contains(function.entry->create, " IMMUTABLE");
    for (Vertex* user : function.needed_by) {
      if (is_immutable && stores_results(user)) mark_stale(*user);
      const bool calls_it = user->is("FUNCTION") || user->is("OPERATOR");
      if (calls_it && seen.insert(user).second) waiting.push_back(user);
    }
  }
}

// An index or a stored column may hold what a function gave while one that it calls was different.
void mark_stored_results(Graph& present, const Graph& target, const Entries& entries) {
  std::vector<const Entry*> changed;
  for (const Vertex& vertex : target) {
    if (vertex.stale || vertex.amendment) changed.push_back(vertex.entry);
  }
  for (const Vertex& vertex : present) {
    if (vertex.twin == nullptr) changed.push_back(vertex.entry);
  }
  const std::set<const Entry*> callers = callers_of(changed, entries);
  for (Vertex& vertex : present) {
    if (vertex.is("FUNCTION") && (vertex.amendment || callers.contains(vertex.entry)))
      mark_results_of(vertex);
  }
}

void mark_rebuilt_tables(Graph& target, const PlanOptions& options) {
  for (Vertex& vertex : target) {
    if (vertex.is("TABLE") && options.rebuilt_tables.contains(name_of(*vertex.entry))) {
      mark_stale(vertex);
    }
    if (!vertex.stale || !vertex.is(kLostIdentity)) continue;
    for (Vertex* table : vertex.needs) mark_stale(*table);
  }
}

void pin(Vertex& vertex) {
  if (std::exchange(vertex.pinned, true)) return;
  for (Vertex* needed : vertex.needs) pin(*needed);
}

void mark_everything(Graph& present, const PlanOptions& options) {
  for (Vertex& vertex : present) {
    const std::string table = vertex.is("TABLE") ? name_of(*vertex.entry) : "";
    if (options.is_anothers(*vertex.entry) || options.kept_tables.contains(table) ||
        options.subscribed.contains(table)) {
      pin(vertex);
    }
  }
  for (Vertex& vertex : present) {
    if (!vertex.pinned && std::ranges::count(kRebuiltTypes, vertex.entry->type) > 0) {
      mark_stale(vertex);
    }
  }
}

// What has no statement to take it back goes with its table, or else with what it hangs on.
// Says whether anything more became stale.
bool widen(Graph& present) {
  bool widened = false;
  for (Vertex& vertex : present) {
    const auto is_stale_table = [](const Vertex* v) { return v->stale && v->is("TABLE"); };
    if (!vertex.stale || std::ranges::any_of(vertex.needs, is_stale_table) ||
        undo_of(*vertex.entry)) {
      continue;
    }
    for (Vertex* needed : vertex.needs) {
      const bool carries_it =
          vertex.is("TABLE ATTACH")
              ? is_partition_of(vertex, *needed)
              : vertex.is(kNullableColumn) || (!needed->is("TABLE") && !needed->is("SCHEMA"));
      if (!carries_it || needed->stale) continue;
      mark_stale(*needed);
      widened = true;
    }
  }
  return widened;
}

// Default privileges would add grants to what is created, and event triggers would fire.
void mark_interference(Graph& present, const Graph& target, const PlanOptions& options) {
  const bool creates = std::ranges::any_of(target, &Vertex::stale);
  for (Vertex& vertex : present) {
    if ((vertex.is("DEFAULT ACL") && creates && vertex.entry->owner == options.user) ||
        (vertex.is("EVENT TRIGGER") && options.roles.contains(vertex.entry->owner))) {
      mark_stale(vertex);
    }
  }
}

}  // namespace

bool SchemaPlan::empty() const {
  return undo.empty() && new_owners.empty() && before_rows.empty() && indexes.empty() &&
         after_rows.empty() && last.empty();
}

SchemaPlan plan_schema(const Entries& present_entries, const Entries& target_entries,
                       const PlanOptions& options) {
  Graph present = graph_of(present_entries);
  Graph target = graph_of(target_entries);
  pair_vertices(present, target, options);
  for (Graph* graph : {&present, &target}) {
    for (Vertex& vertex : *graph) {
      if (vertex.twin == nullptr) mark_stale(vertex);
    }
  }
  mark_stored_results(present, target, present_entries);
  mark_rebuilt_tables(target, options);
  if (options.rebuild_scope == RebuildScope::kEverything) mark_everything(present, options);
  while (widen(present)) {
  }
  mark_interference(present, target, options);
  return steps_for(present, target, options);
}

}  // namespace agents::engines::postgres
