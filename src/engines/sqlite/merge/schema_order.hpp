#pragma once

#include <set>
#include <string>

#include "engines/sqlite/merge/draft.hpp"

namespace agents::engines::sqlite {

// Puts what was created anew back in its place in the schema, and what has returned in its old one.
// Triggers fire by that order, and a dump follows it.
Result<void> restore_schema_order(Draft& draft, const std::set<std::string>& chosen);

}  // namespace agents::engines::sqlite
