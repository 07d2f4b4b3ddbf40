#include "engines/duckdb/client/cursor.hpp"

#include <optional>

#include "base/errors.hpp"

namespace agents::engines::duckdb {
namespace {

class DuckdbCursor final : public sql::Cursor {
 public:
  explicit DuckdbCursor(CursorHooks hooks) : hooks_(std::move(hooks)) {}
  DuckdbCursor(const DuckdbCursor&) = delete;
  DuckdbCursor& operator=(const DuckdbCursor&) = delete;

  ~DuckdbCursor() override {
    rows_.reset();
    if (hooks_.on_close) hooks_.on_close();
  }

  Result<void> open(Rows rows) {
    if (rows.kind() == c::ReturnType::kRows) {
      columns_ = TRY(rows.columns());
      rows_.emplace(std::move(rows));
    } else if (Row count; rows.kind() == c::ReturnType::kChangedRows && TRY(rows.next(count))) {
      affected_rows_ = static_cast<std::uint64_t>(integer_in(count.front()));
    }
    return {};
  }

  const ResultColumns& columns() const override { return columns_; }
  Result<bool> next(Row& row) override {
    return rows_ ? rows_->next(row).map_error(hooks_.explain) : false;
  }
  std::uint64_t affected_rows() const override { return affected_rows_; }

 private:
  CursorHooks hooks_;
  std::optional<Rows> rows_;
  ResultColumns columns_;
  std::uint64_t affected_rows_ = 0;
};

}  // namespace

Result<std::unique_ptr<sql::Cursor>> open_cursor(Result<Rows> rows, CursorHooks hooks) {
  auto cursor = std::make_unique<DuckdbCursor>(std::move(hooks));
  TRY(cursor->open(TRY(std::move(rows))));
  return cursor;
}

}  // namespace agents::engines::duckdb
