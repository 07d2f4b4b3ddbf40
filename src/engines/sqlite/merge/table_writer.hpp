#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "engines/sqlite/merge/draft.hpp"
#include "rows/long_values.hpp"

namespace agents::engines::sqlite {

// Writes the rows of one of the draft's tables. Every row that goes or changes is removed before
// any is added, so a constraint that fails is one that the result would break. That blocks the
// merge.
class TableWriter {
 public:
  // How much a row's rowid counts.
  enum class Claim {
    kOwn,        // It is the row's.
    kWhereFree,  // It was the row's, and another may have it now.
    kNone,
  };

  // The draft must outlive it.
  static Result<TableWriter> open(Draft& draft, const std::string& key, const StoredTable& table);

  [[nodiscard]] const Table& table() const { return table_; }

  Result<void> remove(std::optional<std::int64_t> rowid, std::string_view line);
  // For a table that has nothing to remove.
  Result<void> insert(const TableRow& row);
  // It waits in a temporary file until finish().
  Result<void> insert_later(std::optional<std::int64_t> rowid, std::string_view line,
                            Claim claim = Claim::kOwn);
  Result<void> finish();

 private:
  struct Queue {
    sqlite_api::Database database;
    sqlite_api::Statement add;
  };

  TableWriter(Draft& draft, TableEdits& edits, Table table)
      : draft_(&draft),
        edits_(&edits),
        table_(std::move(table)),
        key_places_(table_.key_places()) {}

  Result<void> bind(const TableRow& row);
  // `line` is asked only about a row that is refused.
  Result<void> insert_bound(const std::function<Result<std::string>()>& line);
  Result<void> insert_waiting(Claim claim);

  Draft* draft_;
  TableEdits* edits_;
  Table table_;
  std::vector<std::size_t> key_places_;
  std::optional<sqlite_api::Statement> remove_;
  std::optional<sqlite_api::Statement> insert_;
  std::optional<Queue> queue_;
  rows::LongValues long_lines_;
};

// The statement's start, up to its values. The hidden rowid comes first, if there is one.
[[nodiscard]] std::string into_clause(const Table& table);

}  // namespace agents::engines::sqlite
