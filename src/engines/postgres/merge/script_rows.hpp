#pragma once

#include <string>

#include "engines/postgres/merge/script_entries.hpp"

// The statements of a script that changes what a database holds.
namespace agents::engines::postgres {

// Turns the rows of `from` into those of `to`, a statement for each. The table has the columns of
// `to` by now, and no foreign key or trigger. `from` is null if the table is empty.
Result<void> write_row_statements(const rows::Table* from, const rows::Table& to,
                                  const EntryIndex& entries, const ByteSink& sink, const Job& job);

// Makes each large object that differs anew.
Result<void> write_large_object_statements(const rows::Snapshot& from, const rows::Snapshot& to,
                                           ScriptTarget target, const ByteSink& sink,
                                           const Job& job);

// "COPY table (columns) FROM STDIN", for the stored rows.
[[nodiscard]] std::string copy_statement(const rows::Table& table, const std::string& sql_name,
                                         std::vector<std::string> options = {});
// What that statement reads, without the mark of its end.
Result<void> write_copy_data(const rows::Table& table, const ByteSink& sink, const Job& job);

// A table's or a sequence's name for users, as SQL.
[[nodiscard]] std::string sql_name_of(const std::string& name, const EntryIndex& entries);

}  // namespace agents::engines::postgres
