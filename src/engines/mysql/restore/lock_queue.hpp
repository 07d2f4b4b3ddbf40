#pragma once

#include <set>
#include <string>

#include "engines/mysql/client/link.hpp"

// A session that waits for a table's lock keeps out all who ask after it, even a transaction that
// it is itself waiting for. The server then aborts that transaction as a deadlock, never the
// session that asked for the whole table.
namespace agents::engines::mysql {

// Runs a LOCK TABLES of those tables, but keeps out of the queue where it can.
Result<void> lock_gently(Link& link, const std::string& statement,
                         const std::set<std::string>& tables);

// Returns once the statement that `waiter`, with that id, has started is answered or waits for a
// lock. Behind a proxy the wait may not show, so it also returns after some seconds.
Result<void> wait_until_queued(Link& observer, Link& waiter, const std::string& id);

}  // namespace agents::engines::mysql
