#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "dbx/agent.hpp"
#include "sql/client_session.hpp"

namespace agents::dbx {

// A process's open sessions by their ids; the empty id is the one session of protocol version 1.
// Any thread may call, but calls for one id come one after another, except for close_cursors().
class Sessions {
 public:
  static constexpr std::size_t kLimit = 256;

  using Work = std::function<Result<std::string>(sql::ClientSession&, const sql::Login&)>;

  explicit Sessions(sql::Connector connect) : connect_(std::move(connect)) {}

  // Fails with kUsage if the id is in use.
  Result<void> open(const std::string& id, sql::Login login, const Context& context);
  void close(const std::string& id);
  [[nodiscard]] bool is_full();

  // Fails with "Not connected" if there is no such session.
  Result<std::string> with(const std::string& id, const Work& work);

  // Returns at once. They are closed before the session does anything new.
  void close_cursors(const std::string& id);

 private:
  struct Entry {
    Entry(std::unique_ptr<sql::DirectConnection> connection, sql::Lifeline::Reconnect reconnect,
          sql::Login its_login)
        : session(std::in_place, std::move(connection), std::move(reconnect)),
          login(std::move(its_login)) {}

    // Closes the cursors that have expired or been cancelled. The caller holds `mutex`.
    void tidy();

    std::mutex mutex;
    std::optional<sql::ClientSession> session;  // Empty once it is closed.
    sql::Login login;
    std::atomic<bool> cancelled = false;
  };

  std::shared_ptr<Entry> find(const std::string& id);
  void tidy_idle_sessions(const std::stop_token& stop);

  sql::Connector connect_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Entry>> entries_;
  std::condition_variable_any cancellation_;
  bool was_cancelled_ = false;
  std::jthread janitor_{std::bind_front(&Sessions::tidy_idle_sessions, this)};
};

}  // namespace agents::dbx
