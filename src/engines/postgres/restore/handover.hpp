#pragma once

#include <string>
#include <vector>

#include "engines/postgres/client/link.hpp"
#include "engines/postgres/schema/archive.hpp"
#include "rows/snapshot.hpp"

namespace agents::engines::postgres {

// Fits another database's entries and large objects to the database at `address`. That keeps its
// own locale, owner and privileges. What belonged to a role that the login cannot act as, and that
// owns nothing there, goes to the database's owner or else to the login. Fails if some other role
// is missing.
Result<void> hand_over(const Address& address, Entries& entries, rows::Snapshot& snapshot,
                       std::vector<std::string>& warnings, const Job& job);

}  // namespace agents::engines::postgres
