#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engines/sqlite/merge/image_source.hpp"
#include "rows/merge/column_layout.hpp"

namespace agents::engines::sqlite {

// A merge matches rows by their key or their content. Where that is not the rowid, this finds the
// rowids again, in a temporary file. Each is handed out once.
class RowidLedger {
 public:
  // Reads the rows in which the base and theirs differ.
  static Result<RowidLedger> open(ImageSource& source,
                                  const std::vector<rows::MergedColumn>& columns,
                                  const Context& context);

  Result<void> note_ours(const TableRow& row);
  // Of equal rows, those that theirs has changed are the first to go and the last to stay.
  Result<std::optional<std::int64_t>> take_ours(std::string_view line, bool goes);
  // For a row of the result that ours lacks.
  Result<std::optional<std::int64_t>> take_theirs(std::string_view merged);

 private:
  explicit RowidLedger(sqlite_api::Database database) : database_(std::move(database)) {}

  Result<void> prepare();
  Result<void> note_changes(ImageSource& source, const Context& context);
  Result<void> note(Role role, std::string_view content, const TableRow& row);
  Result<std::optional<std::int64_t>> take(Role role, std::string_view content, bool goes);

  sqlite_api::Database database_;
  std::vector<sqlite_api::Statement> statements_;
  // The fields that theirs and the result share, by their places in each.
  std::vector<std::size_t> in_theirs_;
  std::vector<std::size_t> in_result_;
};

}  // namespace agents::engines::sqlite
