#include "sql/lifeline.hpp"

#include "base/errors.hpp"
#include "sql/executor.hpp"
#include "sql/statements.hpp"

namespace agents::sql {
namespace {

constexpr const char* kEnded = "the server has ended the connection";
constexpr const char* kRolledBack = "its open transaction was rolled back";

}  // namespace

Result<void> Lifeline::revive(const Context& context) {
  TRY(context.check());
  if (const Watchdog watchdog(*connection_, {}, context); !connection_->was_ended()) {
    note_transaction();
    return {};
  }
  if (std::exchange(in_transaction_, false)) {
    lost_transaction_ = true;
    return fail(ErrorCode::kIo, kEnded, kRolledBack);
  }
  if (!state_.has_more()) return replace(context);
  state_.forget_more();
  return fail(ErrorCode::kIo, kEnded,
              "its temporary tables, variables and locks are gone, and this request was not run");
}

Result<void> Lifeline::admit(std::string_view statement, const Context& context) {
  Result<void> revived = revive(context);
  if (!lost_transaction_) return revived;
  const TransactionControl control = transaction_control(statement, connection_->dialect());
  if (control == TransactionControl::kRollback) {
    lost_transaction_ = false;
    return revived ? revived : revive(context);
  }
  if (control == TransactionControl::kCommit) {
    lost_transaction_ = false;
    return fail(ErrorCode::kIo, kEnded, kRolledBack);
  }
  TRY(std::move(revived));
  lost_transaction_ = control != TransactionControl::kBegin;
  if (!lost_transaction_ || is_query(statement, connection_->dialect())) return {};
  return fail(ErrorCode::kConflict, "the transaction was lost with its connection",
              "send ROLLBACK, and start it again");
}

void Lifeline::note_success(std::string_view statement) {
  state_.note(statement, connection_->dialect(), in_transaction_);
}

Error Lifeline::note_failure(std::string_view statement, Error error) {
  if (!connection_->was_ended()) {
    note_transaction();
    return error;
  }
  if (error.code != ErrorCode::kCancelled && error.code != ErrorCode::kTimeout) {
    error.code = ErrorCode::kIo;
  }
  const TransactionControl control = transaction_control(statement, connection_->dialect());
  const bool was_open = std::exchange(in_transaction_, false);
  lost_transaction_ = lost_transaction_ || (was_open && control == TransactionControl::kNone);
  if (!error.cause.empty()) error.cause += "; ";
  error.cause += was_open && control != TransactionControl::kCommit
                     ? kRolledBack
                     : "it is not known whether the statement took effect";
  return error;
}

// If the settings cannot be made again, no statement must run as if they had been.
Result<void> Lifeline::replace(const Context& context) {
  if (!reconnect_) return fail(ErrorCode::kIo, kEnded);
  std::shared_ptr<DirectConnection> fresh = TRY(reconnect_(context));
  const Watchdog watchdog(*fresh, {}, context);
  for (const std::string& setting : state_.settings()) {
    const Result<std::uint64_t> made = run_statement(*fresh, setting);
    if (made) continue;
    TRY(context.check());
    state_ = {};
    return fail(ErrorCode::kIo, kEnded,
                "its settings are gone, and this request was not run: " + made.error().message);
  }
  connection_ = std::move(fresh);
  return {};
}

}  // namespace agents::sql
