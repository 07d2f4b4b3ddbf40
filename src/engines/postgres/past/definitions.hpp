#pragma once

#include <string>

#include "engines/postgres/merge/versions.hpp"
#include "rows/past/place.hpp"

namespace agents::engines::postgres {

// What a private copy of a stored state is for.
enum class Purpose {
  kDefinitions,  // They stay exactly as they were.
  kRows,         // Each materialized view can be filled from its feed_of().
};

// Gives a new database the state's definitions, all as the login's own. It leaves out privileges,
// and whatever would act by itself or hold a password.
Result<rows::Unbuilt> create_definitions(Link& link, const Version& state, Purpose purpose);

// The SQL name of the table whose rows a refresh puts into that view.
[[nodiscard]] std::string feed_of(const std::string& materialized_view);

}  // namespace agents::engines::postgres
