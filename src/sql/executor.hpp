#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <thread>

#include "sql/driver.hpp"

namespace agents::sql {

// While it exists, interrupts the connection when the caller stops or the time is up.
class Watchdog {
 public:
  // A timeout of 0 means none.
  Watchdog(Connection& connection, std::chrono::milliseconds timeout, const Context& context);
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();

  // The error, or the timeout or cancellation that is behind it.
  [[nodiscard]] Error explain(Error error) const;

 private:
  Connection& connection_;
  std::chrono::milliseconds timeout_;
  std::stop_token stop_;
  std::atomic<bool> timed_out_ = false;
  std::optional<std::stop_callback<std::function<void()>>> on_stop_;
  std::jthread timer_;
};

// One statement's rows, capped, and fetched in pages. It reads one row ahead, so has_more() and
// truncated() are exact. The timeout counts for the start and for each fetch.
class ResultStream {
 public:
  // Fails if `sql` holds more than one statement. With none, the result is empty.
  static Result<ResultStream> start(Connection& connection, std::string_view sql, Intent intent,
                                    const QueryOptions& options, const Context& context);
  // The same for one of the statements that split_statements() gives.
  static Result<ResultStream> start_statement(Connection& connection, std::string_view statement,
                                              Intent intent, const QueryOptions& options,
                                              const Context& context);

  [[nodiscard]] const ResultColumns& columns() const { return columns_; }
  // Passes on at most `page_size` rows.
  Result<void> fetch(std::uint64_t page_size, const std::function<Result<void>(const Row&)>& take,
                     const Context& context);

  // What becomes of a statement that has rows beyond the cap.
  enum class MultisetDifference { kStop, kRunToEnd };
  // Moves the rows that are still to come into a Spool, which frees the connection.
  Result<void> set_aside(MultisetDifference unmatched, const Context& context);

  [[nodiscard]] bool has_more() const { return cursor_ != nullptr; }
  // Whether a row existed beyond the cap.
  [[nodiscard]] bool truncated() const { return truncated_; }
  [[nodiscard]] std::uint64_t affected_rows() const { return affected_rows_; }

 private:
  ResultStream(Connection& connection, const QueryOptions& options);
  Result<void> open(std::string_view statement, Intent intent, std::string_view schema);
  Result<void> read_ahead();
  Result<void> spool(MultisetDifference unmatched);

  Connection* connection_;
  std::chrono::milliseconds timeout_;
  std::uint64_t rows_left_;
  std::unique_ptr<Cursor> cursor_;
  ResultColumns columns_;
  Row ahead_;
  bool truncated_ = false;
  std::uint64_t affected_rows_ = 0;
};

// Runs one statement that cannot write, and streams its rows to `sink`.
Result<void> run_query(Connection& connection, std::string_view sql, const QueryOptions& options,
                       RowSink& sink, const Context& context);

// Runs one statement to its end, drops any rows, and says how many it changed.
Result<std::uint64_t> run_statement(Connection& connection, std::string_view statement);

}  // namespace agents::sql
