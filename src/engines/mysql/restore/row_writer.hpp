#pragma once

#include <cstddef>
#include <span>

#include "drivers/mysql/session.hpp"
#include "drivers/server/snapshot.hpp"

namespace agents::drivers::mysql {

// Reads from the store what rewrite_rows() needs.
[[nodiscard]] Result<void> check_rows(std::span<const server::Piece> present,
                                      const server::Table& target, const Job& job);

// Turns the rows of a table that nobody else writes from `present` into the target's, then reads
// them all back and compares. It does not commit. Rows are deleted and inserted, since an UPDATE
// would trip over swapped unique values and move ON UPDATE timestamps.
[[nodiscard]] Result<void> rewrite_rows(Session& session, const std::string& table,
                                        std::span<const server::Piece> present,
                                        const server::Table& target, const Job& job);

}  // namespace agents::drivers::mysql
