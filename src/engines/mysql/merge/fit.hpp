#pragma once

#include <string>

#include "agents/merge.hpp"
#include "engines/mysql/merge/scratch_table.hpp"

namespace agents::engines::mysql {

// Blocks the merge for each row whose value the column would refuse, cut or change.
Result<void> check_fit(Link& link, const TableParts& parts, const rows::Table& table,
                       const std::string& column, Merge& merge, const Job& job);

// The same for each NULL in a column that forbids it. The rows that `present` has, if it is given
// and has the same columns, are not looked at.
Result<void> check_nulls(const TableParts& parts, const rows::Table& table,
                         const rows::Table* present, Merge& merge, const Job& job);

// A stored value for display.
[[nodiscard]] Cell cell_of(const rows::Column& column, std::string_view field);

}  // namespace agents::engines::mysql
