#pragma once

#include "engines/mysql/restore/plan.hpp"

// Rows as statements in plain UTF-8, for a session with the pinned settings.
namespace agents::engines::mysql {

// Turns the table's present rows into the wanted ones, with none but its `events`.
Result<void> write_row_changes(const KeptTable& table, const ByteSink& sink, const Job& job);

Result<void> write_insertions(const Definition& table, const rows::Table& rows,
                              const ByteSink& sink, const Job& job);

}  // namespace agents::engines::mysql
