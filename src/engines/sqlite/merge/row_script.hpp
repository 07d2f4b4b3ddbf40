#pragma once

#include "agents/operations.hpp"
#include "engines/sqlite/merge/table.hpp"

// Statements that write rows, each passed on with its semicolon and line break.
namespace agents::engines::sqlite {

Result<void> write_insert(const Table& table, const TableRow& row, const ByteSink& sink);

// Turns the rows of `before` into those of `after`, which is defined alike, in an order that no
// unique index can refuse.
Result<void> write_row_changes(const Table& before, const Table& after, const Ranges& ranges,
                               const ByteSink& sink, const Context& context);

}  // namespace agents::engines::sqlite
