#pragma once

#include <string>

#include "engines/postgres/client/link.hpp"
#include "engines/postgres/schema/live_tables.hpp"

namespace agents::engines::postgres {

// Passes on the rows of a query on the table as COPY would, though FORCE ROW LEVEL SECURITY hides
// some from the login, which owns it. Unlike lifting that setting, it keeps nobody waiting.
Result<void> copy_past_row_security(Link& link, const LiveTable& table, const std::string& query,
                                    const ByteSink& sink);

}  // namespace agents::engines::postgres
