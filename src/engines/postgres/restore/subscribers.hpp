#pragma once

#include <set>
#include <string>

#include "engines/postgres/restore/replay.hpp"
#include "engines/postgres/restore/replication.hpp"

namespace agents::engines::postgres {

// A subscriber is told nothing of a table that is dropped or created, so it has to be told that the
// rows go. `before` is from the start of the plan, and `present` from then too.

// Ahead of the plan: deletes the rows of the published tables that it rebuilds. Unlike TRUNCATE,
// that spares what a subscriber has from elsewhere.
Result<void> withdraw_rows(const Stage& stage, Builder& builder, const Capture& present,
                           const SchemaPlan& plan, const Replication& before);

// Ahead of the rows: truncates the published tables of which a subscriber's copy is unknown, since
// they were dropped or not published, and those that refer to them. Says whether there were any.
Result<bool> restart_copies(const Stage& stage, Builder& builder, const Capture& present,
                            const Replication& before, const std::set<std::string>& kept,
                            Staged& staged);

}  // namespace agents::engines::postgres
