#pragma once

#include "engines/postgres/client/link.hpp"
#include "engines/postgres/schema/archive.hpp"
#include "rows/snapshot.hpp"

namespace agents::engines::postgres {

// A column that a parent gained later comes after its child's own, but a new child has its parents'
// columns first. For a table that was just created from the entry, this gives the statements that
// create it again in the order of `wanted`; or nothing, if it has that order.
Result<std::string> reordering_of(Link& link, const Entry& entry, const rows::Table& wanted);

// The same without a server, for a table whose parents have their columns as in `wanted`.
[[nodiscard]] std::string reordering_of(const Entry& entry, const rows::Snapshot& wanted);

}  // namespace agents::engines::postgres
