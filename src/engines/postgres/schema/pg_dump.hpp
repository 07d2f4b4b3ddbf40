#pragma once

#include <string>

#include "agents/context.hpp"
#include "engines/postgres/client/link.hpp"

namespace agents::engines::postgres {

// The database's DDL in pg_dump's custom format, as the open transaction sees it. Says what to
// install if there is no pg_dump for the server's version.
Result<std::string> dump_schema(Link& link, const Context& context);

// Fails in the same way if there is none.
Result<void> check_pg_dump(const Link& link, const Context& context);

}  // namespace agents::engines::postgres
