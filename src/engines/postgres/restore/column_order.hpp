#pragma once

#include "drivers/postgres/archive.hpp"
#include "drivers/postgres/link.hpp"
#include "drivers/server/snapshot.hpp"

namespace agents::drivers::postgres {

// A column that a parent gained later comes after its child's own, but a new child has its parents'
// columns first. For a table that was just created from the entry, this gives the statements that
// create it again in the order of `wanted`; or nothing, if it has that order.
[[nodiscard]] Result<std::string> reordering_of(Link& link, const Entry& entry,
                                                const server::Table& wanted);

}  // namespace agents::drivers::postgres
