#pragma once

#include <string>

#include "engines/postgres/merge/versions.hpp"

namespace agents::engines::postgres {

// In a database that create_definitions() has made for rows: gives a table, a materialized view, a
// sequence or the large objects what they hold in the state, and commits. No trigger fires, and the
// foreign keys that concern a table are NOT VALID from then on.
Result<void> load_rows(Link& link, const Version& state, const std::string& name, const Job& job);

}  // namespace agents::engines::postgres
