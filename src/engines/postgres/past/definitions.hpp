#pragma once

#include <string>
#include <string_view>

#include "engines/postgres/merge/versions.hpp"
#include "rows/past/place.hpp"

namespace agents::engines::postgres {

// What a private copy of a stored state is for.
enum class Purpose {
  kDefinitions,  // They stay exactly as they were.
  kRows,         // Each materialized view reads a feed: see feed_definition().
};

// Gives a new database the state's search path, time zone and the like, as far as the login may.
// Call it before the first connection there, which a pooler would keep with the old settings.
Result<void> take_settings(Link& neighbour, const std::string& database, const Version& state);

// Gives a new database the state's definitions, all as the login's own. It leaves out privileges,
// and whatever would act by itself or hold a password.
Result<rows::Unbuilt> create_definitions(Link& link, const Version& state, Purpose purpose);

// Only a refresh fills a materialized view, and its own query may not give the rows that it had.
// So that query moves into a plain view, its feed, which this gives another one or its own back.
[[nodiscard]] std::string feed_definition(const Entry& view, std::string_view query = {});

}  // namespace agents::engines::postgres
