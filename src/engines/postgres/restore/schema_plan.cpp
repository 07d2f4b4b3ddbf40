#include "engines/postgres/restore/schema_plan.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <ranges>
#include <tuple>

#include "base/text.hpp"
#include "engines/postgres/restore/amendment.hpp"
#include "engines/postgres/restore/callers.hpp"
#include "engines/postgres/schema/ddl_text.hpp"
#include "engines/postgres/schema/definitions.hpp"
#include "engines/postgres/schema/undumped.hpp"

namespace agents::engines::postgres {
namespace {

// What else a rebuild of everything touches depends on one of these.
constexpr std::array<std::string_view, 9> kRebuiltTypes = {
    "AGGREGATE", "DOMAIN", "FUNCTION", "MATERIALIZED VIEW", "PROCEDURE", "SEQUENCE",
    "TABLE",     "TYPE",   "VIEW"};

// An entry of either side. A stale one of the present is undone, and one of the target is created.
struct Vertex {
  const Entry* entry = nullptr;
  Vertex* twin = nullptr;  // The other side's entry with the same text.
  std::vector<Vertex*> needs;
  std::vector<Vertex*> needed_by;
  std::string amendment;  // If the twins' texts differ: what makes up for it.
  bool stale = false;
  bool pinned = false;
  bool after_indexes = false;

  bool is(std::string_view type) const { return entry->type == type; }
};

using Graph = std::vector<Vertex>;

Graph graph_of(const Entries& entries) {
  Graph graph;
  for (const Entry& entry : entries) graph.push_back({&entry});
  std::map<std::uint64_t, Vertex*> by_id;
  for (Vertex& vertex : graph) by_id[vertex.entry->id] = &vertex;
  for (Vertex& vertex : graph) {
    for (const std::uint64_t id :
         std::set(vertex.entry->needs.begin(), vertex.entry->needs.end())) {
      const auto needed = by_id.find(id);
      if (needed == by_id.end()) continue;
      vertex.needs.push_back(needed->second);
      needed->second->needed_by.push_back(&vertex);
    }
  }
  return graph;
}

void pair_twins(Graph& present, Graph& target) {
  const auto text_of = [](const Vertex& vertex) {
    const Entry& e = *vertex.entry;
    // The database itself is neither dropped nor created here, whatever its text.
    if (vertex.is("DATABASE")) return std::tie(e.tag, e.tag, e.tag, e.tag, e.tag, e.tag);
    return std::tie(e.tag, e.schema, e.type, e.create, e.tablespace, e.access_method);
  };
  std::map<decltype(text_of(present.front())), Vertex*> unpaired;
  for (Vertex& vertex : present) unpaired.emplace(text_of(vertex), &vertex);
  for (Vertex& vertex : target) {
    if (const auto found = unpaired.extract(text_of(vertex))) {
      vertex.twin = found.mapped();
      vertex.twin->twin = &vertex;
    }
  }
}

// Makes twins of objects that can be amended. A column of a parent or a child is not the table's
// alone. Once a table is amended, it needs only what its twin does.
void pair_amendable(Graph& present, Graph& target, const PlanOptions& options) {
  const auto key_of = [](const Vertex& vertex) { return vertex.entry->type + vertex.entry->drop; };
  std::map<std::string, Vertex*> unpaired;
  for (Vertex& vertex : present) {
    if (vertex.twin == nullptr) unpaired[key_of(vertex)] = &vertex;
  }
  const auto is_table = [](const Vertex* vertex) { return vertex->is("TABLE"); };
  const auto holds_its_rows = [](const Vertex* vertex) {
    return vertex->is("TABLE") || vertex->is("TYPE") || vertex->is("DOMAIN");
  };
  for (Vertex& vertex : target) {
    const auto found = unpaired.find(key_of(vertex));
    if (vertex.twin != nullptr || found == unpaired.end()) continue;
    Vertex& now = *found->second;
    const bool has_kin = std::ranges::any_of(now.needs, is_table) ||
                         std::ranges::any_of(now.needed_by, holds_its_rows);
    const auto statements = amendment(*now.entry, *vertex.entry);
    if (!statements) continue;
    const bool loses_values =
        options.kept_tables.contains(name_of(*now.entry)) && contains(*statements, "DROP COLUMN");
    if (now.is("TABLE") && (has_kin || loses_values)) continue;
    now.twin = &vertex;
    vertex.twin = &now;
    (now.is("TABLE") ? now : vertex).amendment = *statements;
    if (!now.is("TABLE")) continue;
    for (Vertex* needed : now.needs) std::erase(needed->needed_by, &now);
  }
}

void mark_stale(Vertex& first) {
  for (std::vector<Vertex*> waiting = {&first}; !waiting.empty();) {
    Vertex& vertex = *waiting.back();
    waiting.pop_back();
    if (std::exchange(vertex.stale, true)) continue;
    if (vertex.twin != nullptr) waiting.push_back(vertex.twin);
    std::ranges::copy(vertex.needed_by, std::back_inserter(waiting));
  }
}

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
    if (vertex.stale || !vertex.amendment.empty()) changed.push_back(vertex.entry);
  }
  for (const Vertex& vertex : present) {
    if (vertex.twin == nullptr) changed.push_back(vertex.entry);
  }
  const std::set<const Entry*> callers = callers_of(changed, entries);
  for (Vertex& vertex : present) {
    const bool amended = vertex.twin != nullptr && !vertex.twin->amendment.empty();
    if (vertex.is("FUNCTION") && (amended || callers.contains(vertex.entry)))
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
    const Entry& entry = *vertex.entry;
    const bool anothers = !entry.owner.empty() && !options.roles.contains(entry.owner);
    if (anothers || (vertex.is("TABLE") && options.kept_tables.contains(name_of(entry))))
      pin(vertex);
  }
  for (Vertex& vertex : present) {
    if (!vertex.pinned && std::ranges::count(kRebuiltTypes, vertex.entry->type) > 0) {
      mark_stale(vertex);
    }
  }
}

bool is_partition_of(const Vertex& attachment, const Vertex& table) {
  return table.entry->type.ends_with("TABLE") && table.entry->tag == attachment.entry->tag &&
         table.entry->schema == attachment.entry->schema;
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

// Attached to a table that has its indexes, a partition would get its own before their turn.
bool attaches_late(const Vertex& vertex) {
  return vertex.is("TABLE ATTACH") && std::ranges::any_of(vertex.needs, [](const Vertex* needed) {
           return needed->is("TABLE") && !needed->stale;
         });
}

bool is_about_event_trigger(const Vertex& vertex) {
  return vertex.is("EVENT TRIGGER") ||
         (vertex.is("COMMENT") && vertex.entry->tag.starts_with("EVENT TRIGGER "));
}

// What a value can name is created ahead of the rest that follows the rows.
bool goes_with_indexes(const Vertex& vertex) {
  const bool can_be_named = vertex.is("INDEX") || vertex.is("CONSTRAINT") ||
                            vertex.is("FUNCTION") || vertex.entry->type.ends_with("VIEW");
  return can_be_named && std::ranges::none_of(vertex.needs, &Vertex::after_indexes);
}

void order_creations(Graph& target, SchemaPlan& plan) {
  std::vector<const Entry*> attachments;
  std::vector<const Entry*> grants;  // They may take away what the other steps need.
  for (Vertex& vertex : target) {
    const Entry* entry = vertex.entry;
    if (vertex.is(kInvalidIndex)) continue;
    if (!vertex.stale) {
      if (entry->owner != vertex.twin->entry->owner && !set_owner(*entry).empty()) {
        plan.new_owners.push_back(entry);
      }
      if (vertex.amendment.empty()) continue;
      Entry& step = plan.amendments.emplace_back(*entry);
      step.create = vertex.amendment;
      (entry->after_rows ? plan.after_rows : plan.before_rows).push_back(&step);
    } else if (is_about_event_trigger(vertex)) {
      plan.last.push_back(entry);
    } else if (entry->type.ends_with("ACL") && !entry->tag.starts_with("SCHEMA ")) {
      grants.push_back(entry);
    } else if (attaches_late(vertex)) {
      attachments.push_back(entry);
    } else if (!entry->after_rows) {
      plan.before_rows.push_back(entry);
    } else {
      vertex.after_indexes = !goes_with_indexes(vertex);
      (vertex.after_indexes ? plan.after_rows : plan.indexes).push_back(entry);
    }
  }
  const auto after_indexes = std::ranges::find_if(plan.after_rows, [](const Entry* entry) {
    return entry->type != "INDEX" && entry->type != "CONSTRAINT" &&
           entry->type != "CHECK CONSTRAINT" && entry->type != "COMMENT";
  });
  plan.after_rows.insert(after_indexes, attachments.begin(), attachments.end());
  std::ranges::copy(grants, std::back_inserter(plan.after_rows));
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
  pair_twins(present, target);
  if (options.rebuild_scope == RebuildScope::kChanged) pair_amendable(present, target, options);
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
  SchemaPlan plan;
  for (const Vertex& vertex : std::views::reverse(present)) {
    if (vertex.stale) {
      plan.undo.push_back(vertex.entry);
    } else if (!vertex.amendment.empty()) {
      plan.undo.push_back(&plan.amendments.emplace_back(
          Entry{.type = "ADDITIONS TO", .tag = name_of(*vertex.entry), .drop = vertex.amendment}));
    }
  }
  order_creations(target, plan);
  return plan;
}

}  // namespace agents::engines::postgres
