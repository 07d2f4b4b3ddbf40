#include "engines/sqlite/client/cursor.hpp"

#include <sqlite3.h>

#include <climits>

#include "base/errors.hpp"
#include "engines/sqlite/client/values.hpp"

namespace agents::engines::sqlite {
namespace {

// An expression has no declared type, so its first value speaks for it.
std::string type_of(sqlite3_stmt* statement, int column, bool has_row) {
  if (const char* declared = sqlite3_column_decltype(statement, column)) return declared;
  switch (has_row ? sqlite3_column_type(statement, column) : SQLITE_NULL) {
    case SQLITE_INTEGER: return "INTEGER";
    case SQLITE_FLOAT: return "REAL";
    case SQLITE_TEXT: return "TEXT";
    case SQLITE_BLOB: return "BLOB";
    default: return "";
  }
}

class SqliteCursor final : public sql::Cursor {
 public:
  SqliteCursor(sqlite3* connection, sqlite_api::Statement statement)
      : connection_(connection),
        statement_(std::move(statement)),
        changes_before_(sqlite3_total_changes64(connection)) {}

  Result<void> start() {
    has_row_ = TRY(statement_.step());
    sqlite3_stmt* handle = statement_.handle();
    for (int column = 0; column < sqlite3_column_count(handle); ++column) {
      columns_.names.emplace_back(sqlite3_column_name(handle, column));
      columns_.types.push_back(type_of(handle, column, has_row_));
    }
    return {};
  }

  const ResultColumns& columns() const override { return columns_; }

  Result<bool> next(Row& row) override {
    if (!std::exchange(at_start_, false) && has_row_) has_row_ = TRY(statement_.step());
    if (has_row_) read_row(statement_, 0, row);
    return has_row_;
  }

  std::uint64_t affected_rows() const override {
    // After DDL, sqlite3_changes64() still holds an earlier statement's count.
    if (sqlite3_total_changes64(connection_) == changes_before_) return 0;
    return static_cast<std::uint64_t>(sqlite3_changes64(connection_));
  }

 private:
  sqlite3* connection_;
  sqlite_api::Statement statement_;
  std::int64_t changes_before_;
  ResultColumns columns_;
  bool has_row_ = false;
  bool at_start_ = true;
};

}  // namespace

Result<std::unique_ptr<sql::Cursor>> open_cursor(const sqlite_api::Database& database,
                                                 std::string_view statement, sql::Intent intent,
                                                 Guard& guard) {
  if (statement.size() > INT_MAX) return fail(ErrorCode::kEngine, "the statement is too long");
  sqlite3_stmt* handle = nullptr;
  const char* end = nullptr;
  if (sqlite3_prepare_v2(database.handle(), statement.begin(), static_cast<int>(statement.size()),
                         &handle, &end) != SQLITE_OK) {
    return Failure(guard.explain(sqlite_api::last_error(database.handle()).value()));
  }
  auto cursor = std::make_unique<SqliteCursor>(database.handle(), sqlite_api::Statement(handle));
  if (handle == nullptr || end != statement.end()) {
    return fail(ErrorCode::kEngine, "SQLite does not read this as one statement");
  }
  // EXPLAIN runs nothing, and asking for the journal mode counts as a write; the guard has
  // already judged every pragma.
  const bool harmless = sqlite3_stmt_readonly(handle) != 0 || sqlite3_stmt_isexplain(handle) != 0 ||
                        sqlite3_strnicmp(statement.begin(), "PRAGMA", 6) == 0;
  if (intent == sql::Intent::kRead && !harmless) return Guard::refuse_write();
  TRY(cursor->start().map_error([&](Error error) { return guard.explain(std::move(error)); }));
  return cursor;
}

}  // namespace agents::engines::sqlite
