#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>

#include "engines/postgres/restore/replay.hpp"
#include "engines/postgres/restore/row_changes.hpp"

namespace agents::engines::postgres {

// Updates, deletes and inserts the rows that differ, in the open transaction. Foreign keys stay in
// force unless the rows cannot be written beside them. Where a trigger cannot be suspended, the
// caller must read the result back, and call again for what is left. `restored` has the ids of all
// tables that will end up with the target's rows, and `horizon` is that of the present ones.
Result<void> sync_rows(const Stage& stage, Builder& builder, std::span<const RowSync> tables,
                       const std::set<std::string>& restored, std::uint64_t horizon);

// For a failure to restore their rows. If any is another role's, no rebuild would help, so the
// error gets the grant that would.
[[nodiscard]] Error blame_rows(const Stage& stage, const std::vector<const LiveTable*>& tables,
                               Error error);

}  // namespace agents::engines::postgres
