#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engines/mysql/checkpoint/state.hpp"
#include "engines/mysql/merge/scratch_table.hpp"

namespace agents::engines::mysql {

// Some columns of a table as a merge will leave it, for queries before anything is written. Its
// rows are those of the live table that stay, and those that arrive.
struct Prospect {
  std::string table;
  TableParts parts;
  std::vector<rows::Column> shown;         // What tells a user which row it is.
  std::vector<std::string> key;            // Empty if the live rows cannot be picked out by one.
  bool builds_on_live = false;             // If not, no live row stays.
  std::unique_ptr<ScratchTable> arriving;  // These two are null if they would be empty.
  std::unique_ptr<ScratchTable> leaving;

  // It loads only the rows that differ in those columns, if `may_build_on_live`.
  static Result<Prospect> load(Link& link, const std::string& table,
                               std::vector<std::string> columns, const State& present,
                               const State& goal, bool may_build_on_live, const Job& job);

  // A condition: the row of that table, which has the key's columns, does not leave.
  [[nodiscard]] std::string stays(const std::string& row_of) const;
};

// A condition: the two tables' rows agree, column for column. The tables' names are SQL.
[[nodiscard]] std::string agreement(const std::string& one, const std::vector<std::string>& ones,
                                    const std::string& other,
                                    const std::vector<std::string>& others);

}  // namespace agents::engines::mysql
