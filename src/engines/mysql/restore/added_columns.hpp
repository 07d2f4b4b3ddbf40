#pragma once

#include <functional>
#include <set>
#include <string>

#include "engines/mysql/checkpoint/state.hpp"
#include "engines/mysql/schema/table_parts.hpp"

namespace agents::engines::mysql {

// Whether every row gets the same value in the column, whenever it is added.
[[nodiscard]] bool has_fixed_default(const TableParts::Column& column);

// Whether the target's rows need no trial, which could only come after columns have been added.
// They do if a trigger has to fire, or if a table may refuse them for what no query can check.
[[nodiscard]] bool will_take_all_rows(
    const State& present, const State& target,
    const std::function<bool(const Definition& trigger)>& may_renew);

// The rows once they have the `added` columns of the wanted table, which has all the others too.
// Where it is not sure what a row then holds, it gives the row a field that equals no value.
Result<rows::Table> with_added_columns(rows::Table table, const std::set<std::string>& added,
                                       const Definition& wanted, const rows::Table& wanted_rows,
                                       const Job& job);

}  // namespace agents::engines::mysql
