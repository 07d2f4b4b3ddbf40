#include "engines/postgres/schema/event_triggers.hpp"

#include "base/errors.hpp"

namespace agents::engines::postgres {

Result<bool> fires_event_trigger(Link& link, const std::string& tag) {
  return !TRY(link.query(R"sql(
    SELECT FROM pg_catalog.pg_event_trigger
    WHERE evtenabled <> 'D' AND evtevent IN ('ddl_command_start', 'ddl_command_end')
      AND coalesce($1 = ANY (evttags), true))sql",
                         {tag}))
              .empty();
}

}  // namespace agents::engines::postgres
