#pragma once

#include <span>

#include "engines/postgres/restore/replay.hpp"
#include "engines/postgres/schema/live_tables.hpp"

namespace agents::engines::postgres {

// A table whose rows are to become the target's. `live` and `present` have the target's columns.
struct RowSync {
  const LiveTable* live = nullptr;
  const rows::Table* present = nullptr;
  const rows::Table* target = nullptr;
};

// Deletes and inserts the rows that differ, in the open transaction. No trigger, rule or cascade
// acts meanwhile, and each is left as it was. The indexes are created before rows
// that may name them are inserted.
Result<void> sync_rows(Link& link, std::span<const RowSync> tables, Steps indexes, Builder& builder,
                       const Job& job);

}  // namespace agents::engines::postgres
