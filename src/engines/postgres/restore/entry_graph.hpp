#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "engines/postgres/restore/amendment.hpp"
#include "engines/postgres/restore/schema_plan.hpp"

namespace agents::engines::postgres {

// An entry of either side. A stale one of the present is undone, and one of the target is created.
struct Vertex {
  const Entry* entry = nullptr;
  Vertex* twin = nullptr;  // The other side's entry with the same text, or one that can be amended.
  std::vector<Vertex*> needs;
  std::vector<Vertex*> needed_by;
  std::optional<Amendment> amendment;  // On both twins, if their texts differ.
  bool stale = false;
  bool pinned = false;
  bool after_indexes = false;

  [[nodiscard]] bool is(std::string_view type) const { return entry->type == type; }
};

using Graph = std::vector<Vertex>;

// The entries must outlive it.
[[nodiscard]] Graph graph_of(const Entries& entries);

// Links the twins, and leaves each amended table only the needs that it has on both sides.
void pair_vertices(Graph& present, Graph& target, const PlanOptions& options);

// With its twin, and all that needs either.
void mark_stale(Vertex& first);

[[nodiscard]] bool is_partition_of(const Vertex& attachment, const Vertex& table);
[[nodiscard]] bool is_partition(const Vertex& table);

}  // namespace agents::engines::postgres
