// How a Link leaves nothing on a pooler's server connections.
//
// A pooler takes a server connection back when that reports it is ready and in no transaction. To
// keep one, we never let it come to that: an empty transaction is open between two real ones, and
// whatever may end in none is sent without the request for that report. If its client leaves in
// such a state, the pooler closes the server connection; so a killed process leaves nothing either.

#include <fmt/core.h>

#include "base/errors.hpp"
#include "engines/postgres/client/library.hpp"
#include "engines/postgres/client/link.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

constexpr const char* kPark = "BEGIN";

}  // namespace

// For a pooler that would roll back and hand the connection on.
Link::~Link() {
  if (!pooled_ || !kept_ || pq().status(connection_.get()) != CONNECTION_OK) return;
  cleaning_up_ = true;
  kept_ = false;
  std::ignore = exchange_without_release({"ROLLBACK", "DISCARD ALL", kPark}, 0);
}

Result<void> Link::keep_session() {
  if (std::exchange(kept_, true) || !pooled_) return {};
  unsettled_ = true;
  settings_["idle_in_transaction_session_timeout"] = "0";
  return in_transaction() ? exchange(set_statements("SESSION")) : roll_back();
}

Result<void> Link::begin(const std::string& statement) {
  if (!pooled_ || in_transaction()) return exchange(statement);
  if (!kept_) return exchange(statement + "\n;" + set_statements("LOCAL"));
  // In two steps, since a statement that fails between two transactions would release the session.
  TRY(exchange("ROLLBACK; BEGIN"));
  Result<void> begun = statement == kPark ? Result<void>() : exchange(statement);
  parked_ = !begun;
  return begun;
}

Result<void> Link::commit(const std::string& statement) {
  if (!pooled_ || !kept_) return exchange(statement);
  const bool failed = pq().transaction_status(connection_.get()) == PQTRANS_INERROR;
  if (failed || parked_) return roll_back(chains(statement) ? "ROLLBACK AND CHAIN" : "ROLLBACK");
  TRY(exchange_without_release({statement, kPark}, 0));
  unsettled_ = false;
  parked_ = !chains(statement);
  return {};
}

Result<void> Link::roll_back(const std::string& statement) {
  const bool cleaning_up = std::exchange(cleaning_up_, true);
  const std::string state = state_;
  Result<void> done;
  if (!pooled_ || !kept_) {
    done = exchange(statement);
  } else if (chains(statement) && !parked_) {
    done = exchange("ROLLBACK AND CHAIN;" + (unsettled_ ? set_statements("SESSION") : ""));
  } else {
    const std::string settle = "BEGIN;" + set_statements("SESSION") + "COMMIT;";
    done = exchange("ROLLBACK;" + (std::exchange(unsettled_, false) ? settle : "") + kPark);
    parked_ = true;
  }
  cleaning_up_ = cleaning_up;
  if (done) state_ = state;
  return done;
}

Result<Reply> Link::run_alone(const std::string& sql) {
  TRY(keep_session());
  if (parked_) return exchange_without_release({"ROLLBACK", sql, "COMMIT", kPark}, 1);
  const Record no_parameters;
  TRY(send(sql, &no_parameters));
  return last_reply(next_reply());
}

void Link::set_for_transactions(const std::string& name, std::string value) {
  settings_[name] = std::move(value);
}

std::string Link::value_for_transactions(const std::string& name) const {
  const auto found = settings_.find(name);
  return found == settings_.end() ? "" : found->second;
}

// Unlike set_config(), SET takes no snapshot, so locks and the isolation level can still follow.
std::string Link::set_statements(std::string_view scope) const {
  std::string statements;
  for (const auto& [name, value] : settings_) {
    statements += fmt::format("SET {} {} = {};", scope, kDialect.quote(name), value);
  }
  return statements;
}

// The statements must end in a transaction. Gives the reply to the one at `wanted`.
Result<Reply> Link::exchange_without_release(const std::vector<std::string>& statements,
                                             std::size_t wanted) {
  if (is_interrupted()) return fail(ErrorCode::kCancelled, "cancelled");
  PGconn* connection = connection_.get();
  const auto pipeline = [&]() -> Result<Reply> {
    const Record no_parameters;
    if (pq().enter_pipeline_mode(connection) == 0) return failure(nullptr);
    for (const std::string& statement : statements) TRY(send(statement, &no_parameters));
    if (pq().send_flush_request(connection) == 0 || pq().flush(connection) < 0) {
      return failure(nullptr);
    }
    std::vector<Reply> replies;
    while (replies.size() < statements.size()) replies.push_back(TRY(last_reply(next_reply())));
    if (pq().pipeline_sync(connection) == 0 || !next_reply() ||
        pq().exit_pipeline_mode(connection) == 0) {
      return failure(nullptr);
    }
    return std::move(replies[wanted]);
  };
  Result<Reply> reply = pipeline();
  if (reply || !kept_) return reply;
  // After an error the server goes on only with the report that would release it.
  const std::string state = state_;
  std::ignore = connect();
  state_ = state;
  return reply;
}

// Outside a transaction, a statement gets one of its own: for the settings, or to keep the session.
Result<void> Link::start(const std::string& sql, const Record* parameters) {
  if (pooled_ && !in_transaction()) {
    if (const auto begun = begin(); !begun) {
      std::ignore = roll_back();
      return begun;
    }
    wrapped_ = true;
  }
  Result<void> sent = send(sql, parameters);
  if (!sent && std::exchange(wrapped_, false)) std::ignore = roll_back();
  return sent;
}

Result<Reply> Link::finish(Reply first) {
  Result<Reply> reply = last_reply(std::move(first));
  if (!std::exchange(wrapped_, false)) return reply;
  const Result<void> committed = reply ? commit() : Result<void>();
  if (in_transaction()) std::ignore = roll_back();
  TRY(committed);
  return reply;
}

}  // namespace agents::engines::postgres
