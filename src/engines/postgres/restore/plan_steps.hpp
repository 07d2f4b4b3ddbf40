#pragma once

#include "engines/postgres/restore/entry_graph.hpp"

namespace agents::engines::postgres {

// Puts what is stale or amended in the order in which it can be run.
[[nodiscard]] SchemaPlan steps_for(Graph& present, Graph& target, const PlanOptions& options);

}  // namespace agents::engines::postgres
