#include "drivers/odbc/link.hpp"

#include <array>
#include <condition_variable>
#include <tuple>

#include "base/errors.hpp"
#include "base/redaction.hpp"
#include "base/text.hpp"

namespace agents::drivers::odbc {
namespace {

constexpr std::chrono::milliseconds kCancelAgain{50};

SQLPOINTER as_pointer(SQLULEN number) {
  return reinterpret_cast<SQLPOINTER>(number);  // NOLINT(performance-no-int-to-ptr): ODBC's way.
}

// Each layer that a message passes puts its name in front: "[unixODBC][SQLite]no such table".
std::string_view without_senders(std::string_view message) {
  while (message.starts_with('[') && contains(message, ']')) {
    message.remove_prefix(message.find(']') + 1);
  }
  return trim(message.substr(0, message.rfind(";\nError while ")));  // psqlODBC's ending.
}

ErrorCode code_of(std::string_view state) {
  if (state == "25006") return ErrorCode::kReadOnly;
  if (state == "HY008" || state == "57014") return ErrorCode::kCancelled;
  if (state == "HYT00" || state == "HYT01") return ErrorCode::kTimeout;
  if (state == "HYC00" || state == "IM001") return ErrorCode::kUnsupported;
  if (state.starts_with("28") || state == "42501") return ErrorCode::kPermissionDenied;
  return state.starts_with("08") ? ErrorCode::kIo : ErrorCode::kEngine;
}

}  // namespace

Result<std::unique_ptr<Link>> Link::open(const std::string& connection_string,
                                         std::vector<std::string> secrets,
                                         std::chrono::seconds timeout, const Profile& profile) {
  TRY(load_library());
  std::unique_ptr<Link> link(new Link(profile, std::move(secrets)));
  link->environment_ = TRY(link->allocate(SQL_HANDLE_ENV, {}));
  api().set_env_attr(link->environment_.get(), SQL_ATTR_ODBC_VERSION, as_pointer(SQL_OV_ODBC3), 0);
  link->connection_ = TRY(link->allocate(SQL_HANDLE_DBC, link->environment_));
  std::ignore = link->set(SQL_ATTR_LOGIN_TIMEOUT, static_cast<SQLULEN>(timeout.count()));
  const SQLRETURN status =
      api().driver_connect(link->connection_.get(), nullptr, characters(connection_string), SQL_NTS,
                           nullptr, 0, nullptr, SQL_DRIVER_NOPROMPT);
  const auto connected = link->check(status, link->connection_);
  const std::string& state = link->diagnostics_.sql_state;
  const bool lacks_driver = state.starts_with("IM") || state == "01000";
  TRY(retitled(connected, "cannot connect through ODBC",
               lacks_driver ? "install the driver; to list those that are: odbcinst -q -d"
                            : "check the connection string, and that the database is there"));
  link->connected_ = true;
  if (profile.cancels_by_connection) link->spare_ = TRY(link->new_statement());
  return link;
}

Link::~Link() {
  canceller_ = {};
  spare_.reset();
  if (!connected_) return;
  // A driver refuses to disconnect in a transaction, or else commits it.
  api().end_tran(SQL_HANDLE_DBC, connection_.get(), SQL_ROLLBACK);
  api().disconnect(connection_.get());
}

Result<Handle> Link::allocate(SQLSMALLINT type, const Handle& parent) {
  SQLHANDLE handle = nullptr;
  TRY(check(api().alloc_handle(type, parent.get(), &handle), parent));
  return Handle(handle, {type});
}

Result<Handle> Link::new_statement() {
  return allocate(SQL_HANDLE_STMT, connection_);
}

Result<void> Link::check(SQLRETURN status, const Handle& handle) {
  if (SQL_SUCCEEDED(status)) return {};
  has_failed_ = true;
  std::array<SQLCHAR, SQL_SQLSTATE_SIZE + 1> state{};
  std::array<SQLCHAR, 4096> message{};
  SQLINTEGER native = 0;
  api().get_diag_rec(handle.get_deleter().type, handle.get(), 1, state.data(), &native,
                     message.data(), message.size() - 1, nullptr);
  diagnostics_ = {reinterpret_cast<const char*>(state.data()), native};
  const std::string_view words = without_senders(reinterpret_cast<const char*>(message.data()));
  const Error error{.code = interrupted_ ? ErrorCode::kCancelled : code_of(diagnostics_.sql_state),
                    .message = std::string(words.empty() ? "the ODBC driver failed" : words)};
  return Failure(redacted(error, secrets_));
}

Result<bool> Link::run(const Handle& statement, const std::function<SQLRETURN()>& call) {
  if (interrupted_) return fail(ErrorCode::kCancelled, "cancelled");
  const auto mark = [this](SQLHSTMT running) {
    const std::scoped_lock lock(running_mutex_);
    running_ = running;
  };
  mark(statement.get());
  const SQLRETURN status = call();
  mark(nullptr);
  if (status == SQL_NO_DATA) return false;
  TRY(check(status, statement));
  return true;
}

void Link::interrupt(bool interrupted) {
  const std::scoped_lock lock(canceller_mutex_);
  if (interrupted_.exchange(interrupted) == interrupted) return;
  canceller_ =
      interrupted ? std::jthread(std::bind_front(&Link::cancel_until, this)) : std::jthread();
}

// A driver overlooks a cancellation that comes just before its work begins.
void Link::cancel_until(const std::stop_token& stop) {
  std::unique_lock lock(running_mutex_);
  std::condition_variable_any pause;
  while (!stop.stop_requested()) {
    if (running_ != nullptr) api().cancel(spare_ ? spare_.get() : running_);
    pause.wait_for(lock, stop, kCancelAgain, [] { return false; });
  }
}

Result<void> Link::set(SQLINTEGER attribute, SQLULEN value) {
  return check(api().set_connect_attr(connection_.get(), attribute, as_pointer(value), 0),
               connection_);
}

Result<void> Link::end_transaction(SQLSMALLINT completion) {
  return check(api().end_tran(SQL_HANDLE_DBC, connection_.get(), completion), connection_);
}

bool Link::is_dead() const {
  SQLULEN dead = SQL_CD_FALSE;
  api().get_connect_attr(connection_.get(), SQL_ATTR_CONNECTION_DEAD, &dead, 0, nullptr);
  return dead == SQL_CD_TRUE;
}

std::string Link::text_info(SQLUSMALLINT what) const {
  std::array<char, 1024> text{};
  api().get_info(connection_.get(), what, text.data(), text.size() - 1, nullptr);
  return text.data();
}

}  // namespace agents::drivers::odbc
