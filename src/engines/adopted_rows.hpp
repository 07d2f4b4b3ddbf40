#pragma once

#include "engines/adoption.hpp"
#include "rows/snapshot.hpp"

namespace agents::engines {

// The tables without their notes. Fails unless they are in order and, where the rows will be used,
// each piece's sum is that of its rows, and each row has the table's columns.
Result<std::vector<rows::Table>> adopt_tables(const std::vector<rows::Table>& tables,
                                              const Adoption& adoption, const Job& job);

}  // namespace agents::engines
