#pragma once

#include "engines/postgres/restore/stage.hpp"

namespace agents::engines::postgres {

// Gives schemas, relations, types, constraints, columns and enum labels the names that they have in
// the target. An object is known by its id, and a column by its place and type. What cannot be
// renamed is left to the plan. Says whether anything was.
Result<bool> take_back_renames(const Stage& stage, const Capture& present);

}  // namespace agents::engines::postgres
