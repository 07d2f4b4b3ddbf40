#pragma once

#include <libpq-fe.h>

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "agents/operations.hpp"
#include "engines/postgres/client/address.hpp"
#include "sql/dialect.hpp"

namespace agents::engines::postgres {

struct Release {
  void operator()(PGresult* result) const;
  void operator()(PGconn* connection) const;
};
using Reply = std::unique_ptr<PGresult, Release>;

// A row of one of our own queries. NULL is empty, and a boolean is "t" or "f".
using Record = std::vector<std::string>;
using Records = std::vector<Record>;

// What the server has said of a failure. It names no more than the failure concerns.
struct Refusal {
  std::string state;
  std::string message;
  std::string detail;
  std::string schema;
  std::string table;
  std::string column;
  std::string constraint;
};

// A libpq connection whose every wait can be interrupted. Use from one thread at a time, except
// for interrupt().
//
// Behind a pooler, each transaction may get another server connection, which then goes to another
// client. So there the link's settings are local to each transaction, and nothing else may be put
// on the session before keep_session().
class Link {
 public:
  // `stop` cancels the connecting, and whatever follows until ignore_stop_token().
  static Result<std::unique_ptr<Link>> open(Address address, std::stop_token stop);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  // Statements, of which only success matters.
  Result<void> run(const std::string& sql);
  // The same in a savepoint, so that a failure leaves the transaction as it was.
  Result<void> attempt(const std::string& sql);
  // The same even when interrupted, and whatever comes of it.
  void clean_up(const std::string& sql);
  // One statement.
  Result<Records> query(const std::string& sql, const Record& parameters = {});
  // The first row of a statement that gives one.
  Result<Record> record(const std::string& sql, const Record& parameters = {});

  // COPY … TO STDOUT. The sink gets each row without its line end.
  Result<void> copy_out(const std::string& sql, const ByteSink& sink);
  // COPY … FROM STDIN of whatever `produce` writes. Says how many rows were stored.
  Result<std::uint64_t> copy_in(const std::string& sql,
                                const std::function<Result<void>(const ByteSink&)>& produce);

  // Starts one statement. Then receive() gives a reply for each row, and a last one without rows.
  Result<void> stream(const std::string& sql);
  Result<Reply> receive();
  // Stops the statement, and drops the replies that are left.
  void abandon();

  // Makes sure of one session from here on, which nobody else gets afterwards. From then on,
  // transactions must begin and end by the next three functions.
  Result<void> keep_session();
  // Each takes any spelling of its statement.
  Result<void> begin(const std::string& statement = "BEGIN");
  Result<void> commit(const std::string& statement = "COMMIT");
  Result<void> roll_back(const std::string& statement = "ROLLBACK");
  // One statement that no transaction may surround, such as VACUUM or a CALL that commits. It keeps
  // the session; behind a pooler, a failure replaces that with a new one.
  Result<Reply> run_alone(const std::string& sql);

  // Whether a pooler stands between us and the server, in whatever mode.
  [[nodiscard]] bool is_pooled() const { return pooled_; }
  // Whether the next transaction may run in another session.
  [[nodiscard]] bool shares_sessions() const { return pooled_ && !kept_; }
  // While it shares sessions: gives a setting to every later transaction. The value is SQL.
  void set_for_transactions(const std::string& name, std::string value);
  // The value as it was given there; empty if none was.
  [[nodiscard]] std::string value_for_transactions(const std::string& name) const;
  // What the connection string's `options` give that setting; empty if nothing.
  [[nodiscard]] std::string setting(const std::string& name) const;

  // Whether the server has ended the idle connection. It sends nothing.
  [[nodiscard]] bool was_ended();
  // Connects again if the server has ended the idle connection; fails if a transaction or a kept
  // session went with it.
  Result<void> revive();

  // Whether nothing runs, and no request to cancel can still arrive.
  [[nodiscard]] bool is_settled() const;
  // The first value of the last statement, if any. After a failure, such as a second of silence,
  // the link can only be closed.
  Result<std::string> ask_promptly(const std::string& sql);
  // Makes the session as it was after the login, and then runs `settings`. It may fail likewise.
  Result<void> reset_session(const std::string& settings);
  // Closes it, and waits a moment for the server to let go.
  void hang_up();

  // While set, whatever runs or waits fails soon with kCancelled.
  void interrupt(bool interrupted) { interrupted_ = interrupted; }
  void ignore_stop_token() { stop_ = {}; }

  [[nodiscard]] bool in_transaction() const;
  // The SQLSTATE of the last failure.
  [[nodiscard]] const std::string& state() const { return state_; }
  // The same failure in full.
  [[nodiscard]] const Refusal& refusal() const { return refusal_; }
  // How many statements of the last message were carried out, before any failure.
  [[nodiscard]] std::size_t statements_done() const { return statements_done_; }
  [[nodiscard]] const Address& address() const { return address_; }
  // The parameters with which another program reaches the same server as the same user.
  [[nodiscard]] std::map<std::string, std::string> parameters() const;
  [[nodiscard]] std::string database() const;
  [[nodiscard]] std::string user() const;
  [[nodiscard]] int major_version() const;
  // How the server would read a statement now.
  [[nodiscard]] const sql::Dialect& dialect() const;
  // One of the settings that the server announces, such as "server_version".
  [[nodiscard]] std::string reported(const char* setting) const;

 private:
  static constexpr int kPollMilliseconds = 20;

  Link(Address address, std::stop_token stop)
      : address_(std::move(address)), stop_(std::move(stop)) {}

  bool is_interrupted() const { return !cleaning_up_ && (interrupted_ || stop_.stop_requested()); }
  bool is_ready(short events, int milliseconds) const;
  Result<void> connect();
  Result<void> connect_to_any_host();
  Result<bool> finish_connecting();
  std::string set_statements(std::string_view scope) const;
  Result<void> exchange(const std::string& sql);
  Result<Reply> exchange_without_release(const std::vector<std::string>& statements,
                                         std::size_t wanted);
  Result<void> start(const std::string& sql, const Record* parameters);
  Result<Reply> finish(Reply first);
  Result<void> send(const std::string& sql, const Record* parameters);
  void await_input();
  Result<void> take_copied(const ByteSink& sink);
  void cancel();
  Reply next_reply();
  Result<Reply> last_reply(Reply first);
  Failure failure(const PGresult* result);

  Address address_;
  std::stop_token stop_;
  std::atomic<bool> interrupted_ = false;
  bool cleaning_up_ = false;
  std::unique_ptr<PGconn, Release> connection_;
  std::string state_;
  Refusal refusal_;
  std::size_t statements_done_ = 0;
  std::map<std::string, std::string> options_;   // What `options` sets at the start of a session.
  std::map<std::string, std::string> settings_;  // Ours, with their values as SQL.
  bool pooled_ = false;
  bool kept_ = false;
  // These three concern only a link behind a pooler.
  bool parked_ = false;     // The open transaction is empty, and only there to keep the session.
  bool wrapped_ = false;    // The running statement has a transaction of its own.
  bool unsettled_ = false;  // A rollback would take our settings off the kept session.
  // When the running statement was first cancelled, and when last.
  std::optional<std::chrono::steady_clock::time_point> first_cancel_;
  std::chrono::steady_clock::time_point last_cancel_;
};

// How many rows the statement behind a last reply has changed.
[[nodiscard]] std::uint64_t changed_rows(PGresult* reply);

}  // namespace agents::engines::postgres
