#include "drivers/guarded_connection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "sql/executor.hpp"

namespace agents::drivers {
namespace {

using sql::Cursor;
using sql::TransactionControl;

class NoRows final : public Cursor {
 public:
  explicit NoRows(std::uint64_t affected_rows) : affected_rows_(affected_rows) {}

  const ResultColumns& columns() const override { return columns_; }
  Result<bool> next(Row& /*row*/) override { return false; }
  std::uint64_t affected_rows() const override { return affected_rows_; }

 private:
  ResultColumns columns_;
  std::uint64_t affected_rows_;
};

// A query's rows. When they are done with, it ends the state in which nothing can be written.
class GuardedRows final : public Cursor {
 public:
  GuardedRows(sql::Connection& connection, std::string_view end_reading)
      : connection_(connection), end_reading_(end_reading) {}
  GuardedRows(const GuardedRows&) = delete;
  GuardedRows& operator=(const GuardedRows&) = delete;
  ~GuardedRows() override {
    rows_.reset();
    std::ignore = sql::run_statement(connection_, end_reading_);
  }

  void hold(std::unique_ptr<Cursor> rows) { rows_ = std::move(rows); }

  const ResultColumns& columns() const override { return rows_->columns(); }
  Result<bool> next(Row& row) override { return rows_->next(row); }
  std::uint64_t affected_rows() const override { return 0; }

 private:
  sql::Connection& connection_;
  std::string_view end_reading_;
  std::unique_ptr<Cursor> rows_;
};

// Only the engine's own refusal says that a request which commits has had no effect.
void admit_doubt(Error& error) {
  using enum ErrorCode;
  if (error.code == kIo || error.code == kTimeout || error.code == kCancelled) {
    advise(error, "it may have been applied all the same; look before you try again");
  }
}

}  // namespace

std::unique_ptr<Cursor> no_rows(std::uint64_t affected_rows) {
  return std::make_unique<NoRows>(affected_rows);
}

Result<std::unique_ptr<Cursor>> GuardedConnection::execute(std::string_view statement,
                                                           sql::Intent intent) {
  return intent == sql::Intent::kRead ? read(statement) : write(statement);
}

Result<bool> GuardedConnection::drop(std::string_view table) {
  const sql::Scope scope = TRY(metadata().resolve({}));
  const std::vector<sql::meta::Object> tables = TRY(metadata().tables(scope));
  const auto found = std::ranges::find(tables, table, &sql::meta::Object::name);
  if (found == tables.end()) return false;
  const std::string schema = scope.schema.empty() ? "" : dialect().quote(scope.schema) + ".";
  TRY(sql::run_statement(*this, fmt::format("DROP {} {}{}", replace_all(found->type, "_", " "),
                                            schema, dialect().quote(table))));
  return true;
}

// Where the engine cannot be made to refuse a write, one is at least rolled back.
Result<std::unique_ptr<Cursor>> GuardedConnection::read(std::string_view statement) {
  TRY(check_is_query(statement, flavor_));
  if (in_transaction_) {
    return fail(ErrorCode::kUnsupported, "a query cannot be kept read-only in a transaction");
  }
  if (!flavor_.has_transactions) return send(statement, sql::Intent::kRead);
  const bool is_known = !flavor_.begin_reading.empty();
  TRY(sql::run_statement(*this, is_known ? flavor_.begin_reading : "BEGIN"));
  auto rows = std::make_unique<GuardedRows>(*this, is_known ? flavor_.end_reading : "ROLLBACK");
  rows->hold(TRY(send(statement, sql::Intent::kRead)));
  return rows;
}

Result<std::unique_ptr<Cursor>> GuardedConnection::write(std::string_view statement) {
  const TransactionControl kind = sql::transaction_control(statement, dialect());
  if (kind != TransactionControl::kNone) {
    auto changed = control(kind, statement);
    if (!changed && kind == TransactionControl::kCommit) admit_doubt(changed.error());
    if (changed || kind == TransactionControl::kRollback) {
      in_transaction_ = kind == TransactionControl::kBegin;
      may_have_committed_ = false;
    }
    return changed.map(no_rows);
  }
  may_have_committed_ =
      may_have_committed_ ||
      (in_transaction_ && placement_of(statement) == sql::Placement::kUnprotected);
  auto cursor = send(statement, sql::Intent::kWrite);
  if (cursor) return cursor;
  if (!in_transaction_) admit_doubt(cursor.error());
  if (may_have_committed_) {
    std::string& cause = cursor.error().cause;
    if (!cause.empty()) cause += "; ";
    cause += "DDL in this transaction may have committed what came before it";
  }
  return cursor;
}

}  // namespace agents::drivers
