#pragma once

#include <set>
#include <string>

#include "engines/mysql/checkpoint/state.hpp"
#include "engines/mysql/schema/table_parts.hpp"

namespace agents::engines::mysql {

// Whether every row gets the same value in the column, whenever it is added.
[[nodiscard]] bool has_fixed_default(const TableParts::Column& column);

// The rows once they have the `added` columns of the wanted table, which has all the others too.
// Where it is not sure what a row then holds, it gives the row a field that equals no value.
Result<rows::Table> with_added_columns(rows::Table table, const std::set<std::string>& added,
                                       const Definition& wanted, const rows::Table& wanted_rows,
                                       const Job& job);

}  // namespace agents::engines::mysql
