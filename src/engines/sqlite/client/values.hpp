#pragma once

#include "agents/value.hpp"
#include "base/sqlite_api.hpp"
#include "sql/dialect.hpp"

namespace agents::engines::sqlite {

void read_value(const sqlite_api::Statement& statement, int column, Value& value);

inline constexpr sql::Dialect kDialect = {.backtick_identifiers = true,
                                          .bracket_identifiers = true,
                                          .trigger_bodies = true,
                                          .client_command_prefix = '.',
                                          .ignored_commands = "bail"};

// Fills `row` from the statement's present row, starting at column `first`. Reuses its buffers.
void read_row(const sqlite_api::Statement& statement, int first, Row& row);

}  // namespace agents::engines::sqlite
