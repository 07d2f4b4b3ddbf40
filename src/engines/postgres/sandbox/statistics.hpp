#pragma once

#include <set>
#include <string>
#include <string_view>

#include "engines/postgres/client/link.hpp"

// ANALYZE and the building of an index write a table's row count in place, where no rollback
// reaches it. The planner would go on with the count of a change that was only tried.
namespace agents::engines::postgres {

// Gives these relations a row in pg_class that only the open transaction sees, so that the count is
// written there. The names are as in Effects::indexed.
Result<void> shield_statistics(Link& link, const std::set<std::string>& relations);

// ANALYZE also resets the counters that autovacuum goes by, so it cannot be tried at all.
[[nodiscard]] bool is_analyze(std::string_view statement);
// Fails as the statement would for a table or a column that is not there.
Result<void> check_analyze(Link& link, std::string_view statement);

}  // namespace agents::engines::postgres
