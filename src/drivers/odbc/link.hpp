#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "drivers/odbc/library.hpp"
#include "drivers/odbc/profile.hpp"
#include "sql/direct.hpp"

namespace agents::drivers::odbc {

struct FreeHandle {
  SQLSMALLINT type = 0;

  void operator()(SQLHANDLE handle) const { api().free_handle(type, handle); }
};

using Handle = std::unique_ptr<void, FreeHandle>;

// A connection through the driver manager. Use from one thread at a time, except for interrupt().
class Link {
 public:
  // `secrets` are masked in every error.
  static Result<std::unique_ptr<Link>> open(const std::string& connection_string,
                                            std::vector<std::string> secrets,
                                            std::chrono::seconds timeout, const Profile& profile);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  // Rolls back what is not committed.
  ~Link();

  Result<Handle> new_statement();
  // Makes a call on a statement that may take long, so that interrupt() can end it. The result is
  // false for SQL_NO_DATA.
  Result<bool> run(const Handle& statement, const std::function<SQLRETURN()>& call);
  // The handle's diagnostics as a failure, unless the status is a success.
  Result<void> check(SQLRETURN status, const Handle& handle);
  // As in sql::Connection.
  void interrupt(bool interrupted);

  Result<void> set(SQLINTEGER attribute, SQLULEN value);
  Result<void> end_transaction(SQLSMALLINT completion);
  [[nodiscard]] bool is_dead() const;
  // Whether anything has failed since the last call.
  [[nodiscard]] bool take_failure() { return std::exchange(has_failed_, false); }

  // What the driver says of itself; empty or 0 if it does not.
  [[nodiscard]] std::string text_info(SQLUSMALLINT what) const;
  template <class Number>
  [[nodiscard]] Number number_info(SQLUSMALLINT what) const {
    Number number = 0;
    api().get_info(connection_.get(), what, &number, sizeof number, nullptr);
    return number;
  }

  [[nodiscard]] const Profile& profile() const { return profile_; }
  [[nodiscard]] const sql::Diagnostics& diagnostics() const { return diagnostics_; }

 private:
  Link(const Profile& profile, std::vector<std::string> secrets)
      : profile_(profile), secrets_(std::move(secrets)) {}
  Result<Handle> allocate(SQLSMALLINT type, const Handle& parent);
  void cancel_until(const std::stop_token& stop);

  Profile profile_;
  std::vector<std::string> secrets_;
  sql::Diagnostics diagnostics_;
  Handle environment_;
  Handle connection_;
  Handle spare_;  // An idle statement to cancel, if the profile asks for one.
  bool connected_ = false;
  bool has_failed_ = false;

  std::atomic<bool> interrupted_ = false;
  std::mutex running_mutex_;
  SQLHSTMT running_ = nullptr;
  std::mutex canceller_mutex_;
  std::jthread canceller_;
};

// The text as ODBC's functions take it; they do not write to it.
[[nodiscard]] inline SQLCHAR* characters(const std::string& text) {
  return reinterpret_cast<SQLCHAR*>(const_cast<char*>(text.c_str()));
}

}  // namespace agents::drivers::odbc
