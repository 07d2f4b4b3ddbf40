#pragma once

#include <string>
#include <vector>

#include "agents/schema.hpp"
#include "engines/sqlite/checkpoint/file_format.hpp"
#include "rows/row_diff.hpp"

namespace agents::engines::sqlite {

// A table on one side of a comparison.
struct StoredTable {
  enum class Kind {
    kOrdinary,
    kVirtual,
    kShadow,    // Storage of a virtual table.
    kInternal,  // sqlite_sequence and the statistics.
  };

  const sqlite_api::Database* database = nullptr;
  std::string name;
  std::string definition;
  Kind kind = Kind::kOrdinary;
  bool has_rowid = true;
  PageNumber root = 0;  // 0 for a virtual table.

  // Quoted and qualified.
  [[nodiscard]] std::string sql_name() const;
};

// Sorted by name.
Result<std::vector<StoredTable>> stored_tables(const sqlite_api::Database& database);

// How to read two versions of a table so that their rows can be compared.
struct Projection {
  struct Source {
    std::vector<std::string> expressions;  // One for each column of the shape.
    std::string rowid;                     // Empty if no name reaches it.
  };

  rows::RowShape shape;
  Source before;
  Source after;
  bool key_is_rowid = false;
  std::vector<std::string> details;  // What happened to the columns, in words.
};

// For a table that only one side has, pass it twice. Generated columns are left out. The details
// show up to `max_values` of each dropped column.
Result<Projection> project(const StoredTable& before, const StoredTable& after,
                           std::size_t max_values = 0);

}  // namespace agents::engines::sqlite
