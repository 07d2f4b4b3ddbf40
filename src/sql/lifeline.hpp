#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "sql/direct.hpp"
#include "sql/session_state.hpp"

namespace agents::sql {

// A session's connection, which is replaced once the server has ended it. That happens before a
// statement is sent and never after, so none runs twice. Call it only while no cursor is open.
class Lifeline {
 public:
  using Reconnect = std::function<Result<std::unique_ptr<DirectConnection>>(const Context&)>;

  Lifeline(std::unique_ptr<DirectConnection> connection, Reconnect reconnect)
      : connection_(std::move(connection)), reconnect_(std::move(reconnect)) {}

  DirectConnection& operator*() const { return *connection_; }
  DirectConnection* operator->() const { return connection_.get(); }
  // For whatever refers to the present connection, and may outlast it.
  [[nodiscard]] std::shared_ptr<DirectConnection> share() const { return connection_; }

  // Connects again if need be, with the same settings. If a transaction or other state has gone
  // with the old connection, it fails once instead, with kIo, and says so.
  Result<void> revive(const Context& context);
  // The same before a statement. The rest of a lost transaction must not take effect on its own,
  // so only queries are admitted until the client has ended it, and its COMMIT fails.
  Result<void> admit(std::string_view statement, const Context& context);

  // Call it whenever a transaction may have begun or ended.
  void note_transaction() { in_transaction_ = connection_->in_transaction(); }
  void note_end_of_transaction() { in_transaction_ = false; }
  [[nodiscard]] bool in_transaction() const { return in_transaction_; }
  void note_success(std::string_view statement);
  void note_setting(std::string_view statement) { state_.add_setting(statement); }
  // The statement's error, with what has become of its transaction if the connection has ended.
  [[nodiscard]] Error note_failure(std::string_view statement, Error error);

 private:
  Result<void> replace(const Context& context);

  std::shared_ptr<DirectConnection> connection_;
  Reconnect reconnect_;
  SessionState state_;
  bool in_transaction_ = false;  // When the connection was last known to be alive.
  bool lost_transaction_ = false;
};

}  // namespace agents::sql
