#pragma once

#include <cstddef>
#include <span>

#include "engines/mysql/client/link.hpp"
#include "rows/snapshot.hpp"

namespace agents::engines::mysql {

// Reads from the store what rewrite_rows() needs.
Result<void> check_rows(std::span<const rows::Piece> present, const rows::Table& target,
                        const Job& job);

// Turns the rows of a table that nobody else writes from `present` into the target's, then reads
// them all back and compares. It does not commit. Rows are deleted and inserted, since an UPDATE
// would trip over swapped unique values and move ON UPDATE timestamps.
Result<void> rewrite_rows(Link& link, const std::string& table,
                          std::span<const rows::Piece> present, const rows::Table& target,
                          const Job& job);

}  // namespace agents::engines::mysql
