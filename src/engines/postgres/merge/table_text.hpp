#pragma once

#include <vector>

#include "engines/postgres/merge/table_versions.hpp"

namespace agents::engines::postgres {

// The entry of a table with the merged columns, and each side's changes to its checks and options.
// All three versions must have their parts.
[[nodiscard]] Entry compose_table(const std::string& name, const Three<TableVersion>& tables,
                                  const std::vector<rows::MergedColumn>& columns, Merge& merge);

// Gives each of the `reached` tables the text of the wanted one, if only pg_dump's layout differs.
void take_wanted_layout(Entries& reached, const Entries& wanted);

}  // namespace agents::engines::postgres
