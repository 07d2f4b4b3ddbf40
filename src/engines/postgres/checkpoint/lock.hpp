#pragma once

#include <functional>
#include <string>

#include "engines/postgres/client/link.hpp"

namespace agents::engines::postgres {

// Begins a transaction with one snapshot, runs the SET statements in `settings`, and keeps DDL off
// every table that it can read.
Result<void> begin_reading(Link& link, const std::string& settings = {});

// Whether the last failure was for a table or a schema that is not there.
[[nodiscard]] bool missed_a_table(const Link& link);

// Runs `work` in a savepoint that is rolled back, which frees the locks that it took. A query locks
// each index of its tables, and the server has room for only a few thousand locks.
Result<void> aside(Link& link, const std::function<Result<void>()>& work);

// For a caller that has tried often enough.
[[nodiscard]] Failure keeps_changing();

// After a lock timeout: ends the transaction, and names those who may be in the way.
[[nodiscard]] Error with_lock_holders(Link& link, Error error);

}  // namespace agents::engines::postgres
