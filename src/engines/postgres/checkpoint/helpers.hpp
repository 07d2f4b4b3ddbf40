#pragma once

#include <optional>
#include <vector>

#include "engines/postgres/checkpoint/table_reader.hpp"

namespace agents::engines::postgres {

// An item for each table, which is empty if that must still be read.
using SomeTables = std::vector<std::optional<rows::Table>>;

// Reads tables side by side, on `link` and on further connections that take over its snapshot.
// It reads none if there is little to do, behind a pooler, or if connections are scarce.
//
// The transaction is that of begin_reading(). It has written nothing, and has no savepoint.
Result<SomeTables> read_with_helpers(Link& link, const std::vector<LiveTable>& tables,
                                     const KnownRows& known, const Job& job);

}  // namespace agents::engines::postgres
