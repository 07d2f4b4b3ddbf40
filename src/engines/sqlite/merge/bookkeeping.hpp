#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engines/sqlite/merge/draft.hpp"

// What a database keeps beside its users' tables.
namespace agents::engines::sqlite {

inline constexpr std::string_view kCounters = "sqlite_sequence";

// The rows of sqlite_sequence or of a table of statistics, by the key of the table they are about.
using Books = std::map<std::string, std::vector<TableRow>>;

// Empty if that version lacks the table.
Result<Books> read_books(const Catalog& catalog, const std::string& name);
[[nodiscard]] bool have_same_lines(const std::vector<TableRow>& one,
                                   const std::vector<TableRow>& other);

// Merges the counters and statistics of the chosen tables. Unless `exact`, no counter is lowered.
Result<void> merge_books(Draft& draft, const std::set<std::string>& chosen, bool exact);

// Merges the settings in the file's header.
Result<void> merge_settings(Draft& draft);
// The others describe how the file is laid out.
[[nodiscard]] bool is_set_by_pragma(std::string_view setting);

}  // namespace agents::engines::sqlite
