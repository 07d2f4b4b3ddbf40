#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "engines/sqlite/checkpoint/changed_pages.hpp"
#include "engines/sqlite/checkpoint/stored_table.hpp"
#include "engines/sqlite/merge/fields.hpp"
#include "rows/merge/table_source.hpp"

namespace agents::engines::sqlite {

using Ranges = std::vector<RowidRange>;

inline Ranges all_rowids() {
  return Ranges(1);
}

struct TableRow {
  std::optional<std::int64_t> rowid;
  std::string line;

  bool operator==(const TableRow&) const = default;
};

// One version of a table, described so that its rows can be read and written exactly.
struct Table : StoredTable {
  static Result<Table> describe(const StoredTable& stored);

  // The places of the key's fields in a line.
  [[nodiscard]] std::vector<std::size_t> key_places() const;
  // The key for display; without one, all of the row.
  [[nodiscard]] std::vector<Cell> key_of(std::string_view line) const;
  // Whether a single row can be found. Its columns may have taken all three names of the rowid.
  [[nodiscard]] bool has_addresses() const { return !has_rowid || !rowid.empty(); }
  // Whether a row has a rowid that none of its fields holds.
  [[nodiscard]] bool has_hidden_rowid() const { return !rowid.empty() && !key_is_rowid; }
  // A condition that the key equals these values, which are given in SQL.
  [[nodiscard]] std::string key_equals(const std::vector<std::string>& values) const;

  rows::TableShape shape;                       // That of a full-text table starts with its rowid.
  std::vector<std::string> fields;              // The names of the stored columns.
  std::map<std::string, std::string> defaults;  // Expressions, by column.
  std::vector<std::string> key_collations;
  std::string rowid;  // The name that reaches it, if any.
  bool key_is_rowid = false;
  bool is_strict = false;
  FieldType text = FieldType::kUtf8;
};

// The names, quoted and with commas between.
[[nodiscard]] std::string quoted_list(const std::vector<std::string>& names);

// Reads the rows in some ranges, which only count where there are rowids.
class RowCursor {
 public:
  // Without a condition they come in their stored order.
  static Result<RowCursor> open(const Table& table, Ranges ranges,
                                const std::string& condition = {});

  // False after the last.
  Result<bool> next(TableRow& row);

 private:
  RowCursor(sqlite_api::Statement statement, Ranges ranges, FieldType text, bool can_resume)
      : statement_(std::move(statement)),
        ranges_(std::move(ranges)),
        text_(text),
        can_resume_(can_resume) {}

  sqlite_api::Statement statement_;
  Ranges ranges_;
  FieldType text_;
  bool can_resume_;  // The rows come by their rowids.
  std::size_t started_ = 0;
  bool is_in_range_ = false;
};

using RowVisitor = std::function<Result<void>(const TableRow&)>;

Result<void> for_each_row(const Table& table, const Ranges& ranges, const RowVisitor& visit,
                          const std::string& condition = {});

}  // namespace agents::engines::sqlite
