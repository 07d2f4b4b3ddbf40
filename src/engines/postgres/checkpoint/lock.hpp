#pragma once

#include <functional>
#include <string>

#include "engines/postgres/client/link.hpp"

namespace agents::engines::postgres {

enum class Lock {
  kRead,   // DDL waits.
  kWrite,  // Only readers go on.
};

// Begins a transaction with one snapshot, runs the SET statements in `settings`, and locks every
// table. False, with no transaction, if tables came or went meanwhile.
Result<bool> begin_and_lock(Link& link, Lock lock, const std::string& settings = {});

// Runs `work` in a savepoint that is rolled back, which frees the locks that it took. A query locks
// each index of its tables, and the server has room for only a few thousand locks.
Result<void> aside(Link& link, const std::function<Result<void>()>& work);

// For a caller that has tried often enough.
[[nodiscard]] Failure keeps_changing();

// After a lock timeout: ends the transaction, and names those who may be in the way.
[[nodiscard]] Error with_lock_holders(Link& link, Error error);

}  // namespace agents::engines::postgres
