#pragma once

#include <vector>

#include "engines/sqlite/checkpoint/changed_pages.hpp"
#include "engines/sqlite/checkpoint/stored_table.hpp"

namespace agents::engines::sqlite {

// Compares the rows in `ranges`; a table without rowids is compared whole.
Result<TableChange> diff_rows(const StoredTable& before, const StoredTable& after,
                              const Projection& projection, const std::vector<RowidRange>& ranges,
                              std::size_t max_rows, const Context& context);

// All rows of a table that only one side has, as deleted or inserted.
Result<TableChange> all_rows(const StoredTable& table, rows::Side side, std::size_t max_rows);

}  // namespace agents::engines::sqlite
