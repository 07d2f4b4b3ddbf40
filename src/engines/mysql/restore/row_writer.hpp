#pragma once

#include <set>
#include <string>

#include "engines/mysql/restore/row_statements.hpp"
#include "engines/mysql/schema/definitions.hpp"

namespace agents::engines::mysql {

// The stored columns on which a unique value may depend.
[[nodiscard]] std::vector<std::size_t> unique_columns(const Definition& table,
                                                      const rows::Table& stored);
[[nodiscard]] bool differ_in(std::span<const std::size_t> columns, const RowUpdate& update);

// Which of INSERT, UPDATE and DELETE write_rows() will run on the table. It reads from the store
// what that needs.
Result<std::set<std::string>> events_between(const Definition& table, const rows::Table& present,
                                             const rows::Table& target, const Job& job);

// Reads all of the table's pieces from the store.
Result<void> check_rows(const rows::Table& table, const Job& job);

// How a row that stays gets its values.
enum class Renewal { kUpdate, kDeleteAndInsert };

// Turns the rows of a table that nobody else writes from `present` into the target's. It does not
// commit. Where rows swap unique values, one of them is deleted and inserted.
Result<void> write_rows(const RowChannel& channel, const rows::Table& present,
                        const rows::Table& target, Renewal renewal, const Job& job);

// Reads all rows back, and fails with kDamaged unless they are the target's.
Result<void> verify_rows(Link& link, const RowFormat& format, const rows::Table& target);

// Both, for an empty table without triggers.
Result<void> fill_table(Link& link, const std::string& table, const rows::Table& target,
                        const Job& job);

// Names the table in a failure to write its rows on that session. If they break a unique key or fit
// no partition, the error also holds that as a conflict.
Result<void> about_rows_of(const Definition& table, const Link& link, Result<void> written);

}  // namespace agents::engines::mysql
