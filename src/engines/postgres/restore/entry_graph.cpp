#include "engines/postgres/restore/entry_graph.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "base/text.hpp"
#include "engines/postgres/restore/table_amendment.hpp"
#include "engines/postgres/schema/definitions.hpp"

namespace agents::engines::postgres {
namespace {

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

bool inherits(const Vertex& table) {
  return contains(table.entry->create, "\nINHERITS (");
}

// What is added to a parent would come last in its children. Values of a table's own type, in a
// column elsewhere, would change under their indexes. A subscriber sees only what is done to rows.
ColumnRights column_rights(const Vertex& table, const PlanOptions& options) {
  bool has_kin = inherits(table);
  bool has_holders = false;
  for (const Vertex* user : table.needed_by) {
    if (!user->is("TABLE") && !user->is("TYPE") && !user->is("DOMAIN")) continue;
    has_kin = has_kin || inherits(*user);
    has_holders = has_holders || !(inherits(*user) || is_partition(*user));
  }
  const std::string name = name_of(*table.entry);
  const bool may_drop = !has_holders && !options.kept_columns.contains(name);
  const bool may_add = may_drop && !has_kin && !options.published.contains(name);
  return {may_drop, may_add, may_add, is_partition(table)};
}

std::optional<Amendment> amendment_of(const Vertex& present, const Vertex& target,
                                      const PlanOptions& options) {
  const bool alters = options.rebuild_scope == RebuildScope::kLeast;
  if (present.is("TABLE")) {
    return alters ? amend_table(*present.entry, *target.entry, column_rights(present, options))
                  : std::nullopt;
  }
  return alters || !present.is("SEQUENCE") ? amend(*present.entry, *target.entry) : std::nullopt;
}

// What only one side needs is used only by the parts that the amendment takes away or adds.
void keep_common_needs(Vertex& table) {
  for (Vertex* needed : table.needs) {
    const auto is_same = [&](const Vertex* other) {
      return other->entry->identity() == needed->entry->identity();
    };
    if (std::ranges::none_of(table.twin->needs, is_same)) std::erase(needed->needed_by, &table);
  }
}

void pair_amendable(Graph& present, Graph& target, const PlanOptions& options) {
  std::map<std::string, Vertex*> unpaired;
  for (Vertex& vertex : present) {
    if (vertex.twin == nullptr) unpaired[vertex.entry->identity()] = &vertex;
  }
  for (Vertex& vertex : target) {
    const auto found = unpaired.find(vertex.entry->identity());
    if (vertex.twin != nullptr || found == unpaired.end()) continue;
    Vertex& now = *found->second;
    now.amendment = vertex.amendment = amendment_of(now, vertex, options);
    if (!now.amendment) continue;
    now.twin = &vertex;
    vertex.twin = &now;
    if (!now.is("TABLE")) continue;
    keep_common_needs(now);
    keep_common_needs(vertex);
  }
}

}  // namespace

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

void pair_vertices(Graph& present, Graph& target, const PlanOptions& options) {
  pair_twins(present, target);
  if (options.rebuild_scope != RebuildScope::kEverything) pair_amendable(present, target, options);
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

bool is_partition_of(const Vertex& attachment, const Vertex& table) {
  return table.entry->type.ends_with("TABLE") && table.entry->tag == attachment.entry->tag &&
         table.entry->schema == attachment.entry->schema;
}

bool is_partition(const Vertex& table) {
  return std::ranges::any_of(table.needed_by, [&](const Vertex* user) {
    return user->is("TABLE ATTACH") && is_partition_of(*user, table);
  });
}

}  // namespace agents::engines::postgres
