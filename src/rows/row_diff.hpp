#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agents/changes.hpp"
#include "agents/context.hpp"
#include "base/sqlite_api.hpp"
#include "rows/long_values.hpp"

namespace agents::rows {

enum class Side { kBefore, kAfter };

// Values are the same only if their types are, and floats only if their bits are: NaN equals
// itself, and -0.0 is not 0.0.
[[nodiscard]] bool identical(const Value& a, const Value& b);

// The columns onto which an engine projects both versions of a table.
struct RowShape {
  enum class Presence {
    kBoth,
    kAdded,    // Old rows carry the column's default, so only other values count as changes.
    kDropped,  // New rows carry NULL; it is not compared, only shown in deleted rows.
  };
  struct Column {
    std::string name;
    Presence presence = Presence::kBoth;
  };

  std::vector<Column> columns;
  std::vector<std::size_t> key;  // Indexes into `columns`; empty if the table has none.
};

// Works out one table's inserted, deleted and updated rows, for any engine. The engine may leave
// out rows that it knows to be the same on both sides, and gives the rest in any order.
class RowDiff {
 public:
  RowDiff(std::string table, RowShape shape, std::size_t max_rows);

  [[nodiscard]] bool same_key(const Row& before, const Row& after) const;
  [[nodiscard]] bool same_cells(const Row& before, const Row& after) const;

  // For a row that is known to have no counterpart, and for two that are known to be one row.
  void add_lone(Side side, Row row);
  void add_pair(Row before, Row after);

  // For a row whose counterpart is unknown; these wait in a temporary file. Equal rows cancel out,
  // copy for copy. The rest are paired by key, or by `position` if the table has no key.
  Result<void> add_unmatched(Side side, const Row& row, std::int64_t position);

  Result<TableChange> finish(const Context& context);

 private:
  struct Spill {
    sqlite_api::Database database;
    sqlite_api::Statement insert;
  };

  bool wants_rows() const { return change_.rows.size() < max_rows_; }
  std::vector<Cell> key_of(const Row& row) const;
  Result<void> match_spilled(const sqlite_api::Database& database, const Context& context);

  RowShape shape_;
  std::size_t max_rows_;
  TableChange change_;
  std::optional<Spill> spill_;
  LongValues long_values_;
};

}  // namespace agents::rows
