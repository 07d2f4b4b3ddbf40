#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "engines/mysql/client/interrupter.hpp"
#include "engines/mysql/sql/dialect.hpp"

namespace agents::engines::mysql {

// One row as the server sent it, valid until the next is read.
using Fields = std::span<const std::optional<std::string_view>>;
// A small result, in which NULL is empty.
using Record = std::vector<std::string>;

// A connection that runs SQL as it is given. Use from one thread at a time, except for interrupt().
class Link {
 public:
  // A missing database is no failure: see has_database().
  static Result<std::unique_ptr<Link>> open(Address address);
  explicit Link(Address address) : address_(std::move(address)) {}

  // Replaces the connection with a new one.
  Result<void> connect();
  Result<void> select_database();

  [[nodiscard]] const Address& address() const { return address_; }
  [[nodiscard]] const Product& product() const { return product_; }
  [[nodiscard]] bool has_database() const { return has_database_; }
  [[nodiscard]] bool in_transaction() const;
  // Whether the server has ended the idle connection. It costs no round trip if not.
  [[nodiscard]] bool was_ended();

  Result<void> run(std::string_view sql);
  Result<void> for_each(std::string_view sql, const std::function<Result<void>(Fields)>& take);
  Result<std::vector<Record>> records(std::string_view sql);
  // The first field of the first row; empty if there is none.
  Result<std::string> value(std::string_view sql);
  // Of the last statement.
  [[nodiscard]] std::uint64_t affected_rows() const;
  [[nodiscard]] unsigned error_number() const { return error_number_; }

  // Fails with the first warning of the last statement whose number is not among those expected.
  // Notes and deprecations do not count.
  Result<void> check_warnings(std::span<const unsigned> expected = {});

  // For a statement without rows that is to wait for a lock while other sessions go on.
  Result<void> start(std::string_view sql);
  [[nodiscard]] bool has_answer() const;
  Result<void> await_answer();

  // As sql::Connection::interrupt.
  void interrupt(bool interrupted);
  Result<void> check_interrupt() const;

  // For reading a result row by row.
  [[nodiscard]] st_mysql* handle() const { return handle_.get(); }
  Result<void> make_ready();
  Result<void> send(std::string_view sql);
  // Passes over any further results, such as those of a CALL.
  Result<void> finish();
  // Calls `drain`, which reads the rest of a result, and ends the statement if that takes long.
  void abandon(const std::function<void()>& drain);
  [[nodiscard]] Failure last_failure();
  [[nodiscard]] Failure failure(unsigned number, std::string message);

 private:
  void settle();

  Address address_;
  Handle handle_;
  Product product_;
  bool has_database_ = false;
  bool lost_ = false;
  unsigned error_number_ = 0;
  std::atomic<bool> interrupted_ = false;
  Interrupter interrupter_{address_};
};

// Whether the failure is an answer to what was asked, so that asking for something else may work.
[[nodiscard]] bool is_refusal(const Error& error);

// While it exists, a stop request interrupts the session.
class StopRelay {
 public:
  StopRelay(Link& link, const Context& context)
      : callback_(context.stop_token(), [&link] { link.interrupt(true); }) {}

 private:
  std::stop_callback<std::function<void()>> callback_;
};

}  // namespace agents::engines::mysql
