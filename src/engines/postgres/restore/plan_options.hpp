#pragma once

#include <string>
#include <vector>

#include "engines/postgres/checkpoint/comparable.hpp"
#include "engines/postgres/restore/replication.hpp"
#include "engines/postgres/restore/schema_plan.hpp"

namespace agents::engines::postgres {

// What a plan has to know of the database and the login.

// Only `user` and `roles`.
Result<PlanOptions> read_roles(Link& link);
Result<PlanOptions> plan_options(Link& link, const Capture& present, const rows::Snapshot& target,
                                 const Replication& replication, RebuildScope rebuild_scope);

// The plan, before any rename, as far as `entries` and `live` of the present give it.
Result<SchemaPlan> foresee_plan(Link& link, const Capture& present, const rows::Snapshot& target,
                                const WantedEntries& wanted, RebuildScope rebuild_scope);

// Takes the entries that the login cannot restore out of `wanted`, and names those that differ.
Result<std::vector<std::string>> spare_unrestorable(Link& link, const Entries& present,
                                                    WantedEntries& wanted);

}  // namespace agents::engines::postgres
