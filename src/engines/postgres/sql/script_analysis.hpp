#pragma once

#include <string>
#include <vector>

#include "engines/postgres/sql/routines.hpp"
#include "sql/statements.hpp"

namespace agents::engines::postgres {

// What a script's words say before it runs.
struct Foresight {
  // The strongest isolation level that it asks for, as SQL; empty if none.
  std::string isolation;
  bool builds_indexes = false;
  bool hides_analyze = false;  // In a body or a routine.
};

// Also sets each statement's need: a CALL or DO that commits runs by itself, and an enum's new
// label is committed before its use.
[[nodiscard]] Foresight foresee(std::vector<sql::Statement>& statements, Routines& routines,
                                const sql::Dialect& dialect);

}  // namespace agents::engines::postgres
