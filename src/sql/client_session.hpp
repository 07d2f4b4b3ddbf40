#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sql/direct.hpp"
#include "sql/executor.hpp"
#include "sql/lifeline.hpp"

namespace agents::sql {

struct Request {
  std::string sql;  // Of several statements all run, and the first one gives the result.
  Scope scope;      // Without one, the SQL runs where it would have if there had never been any.
  std::uint64_t max_rows = QueryOptions().max_rows;  // Of all pages together; at least 1.
  std::uint64_t fetch_size = 0;                      // See set_fetch_size(); 0 for the default.
  std::chrono::milliseconds timeout{0};
  std::string cursor_prefix;  // What the name of its cursor starts with.
};

// What there is to say besides the rows.
struct Page {
  ResultColumns columns;
  std::uint64_t affected_rows = 0;
  bool truncated = false;
  std::string cursor;  // Empty unless another row can be fetched.
};

struct Plan {
  std::string text;
  bool measured = false;
};

// The executor for a database client: one connection with its cursors, its schema and its
// transaction. Cursors may stay open while other calls run. Use from one thread at a time.
class ClientSession {
 public:
  using Clock = std::chrono::steady_clock;
  using Take = std::function<Result<void>(const Row&)>;

  static constexpr std::uint64_t kAllRows = UINT64_MAX;

  // `reconnect`, if any, gives another connection once the server has ended this one: see Lifeline.
  explicit ClientSession(std::unique_ptr<DirectConnection> connection,
                         Lifeline::Reconnect reconnect = {})
      : connection_(std::move(connection), std::move(reconnect)) {}

  [[nodiscard]] const DirectConnection& connection() const { return *connection_; }

  // A statement that may write has run to its end when this returns, whatever the cap. With too
  // many cursors open, a request for pages is kUsage and does not run.
  Result<Page> execute(const Request& request, std::uint64_t page_size, const Take& take,
                       const Context& context);
  // The last page closes the cursor, and so does a failure. One that is not open is kUsage.
  Result<Page> fetch(const std::string& cursor, std::uint64_t page_size, const Take& take,
                     const Context& context);
  // Says whether it was open.
  bool close_cursor(const std::string& cursor) { return cursors_.erase(cursor) > 0; }
  void close_cursors_unused_since(Clock::time_point time);

  // Each stops at the first failure, and says how many rows changed in all.
  Result<std::uint64_t> run_batch(std::span<const std::string> statements, const Scope& scope,
                                  const Context& context);
  // All or nothing; inside an open transaction, by a savepoint.
  Result<std::uint64_t> run_transaction(std::span<const std::string> statements, const Scope& scope,
                                        const Context& context);

  // Until one of the next two has ended the transaction, auto-commit is off and `scope` is the
  // default.
  Result<void> begin_manual(const Scope& scope, const Context& context);
  Result<void> commit_manual(const Context& context);
  Result<void> roll_back_manual();

  // Measuring runs the statement, so only a query is measured.
  Result<Plan> explain(Request request, bool measure, const Context& context);

  Result<void> inspect(const std::function<Result<void>(Metadata&)>& look, const Context& context);
  Result<void> ping(const Context& context);
  // The same without connecting again.
  Result<void> probe(const Context& context);

 private:
  struct OpenCursor {
    std::shared_ptr<DirectConnection> source;
    ResultStream stream;
    bool holds_connection = false;
    std::optional<Error> failure;  // Met while it was set aside.
    Clock::time_point used;
  };

  Result<std::vector<std::string_view>> split(std::string_view sql) const;
  Result<bool> check_for_transaction(std::span<const std::string> statements) const;
  Result<OpenCursor> start(std::string_view statement, const Request& request,
                           const Context& context);
  Result<OpenCursor> send(std::string_view statement, bool query, const Request& request,
                          const Context& context);
  Result<void> prepare_for(std::string_view statement, const Scope& scope);
  Result<void> select(const Scope& scope);
  bool is_busy() const;
  void free_connection(const Context& context);
  Result<void> watched(const std::function<Result<void>()>& work, const Context& context);
  Result<std::uint64_t> run_to_end(std::string_view sql, const Scope& scope,
                                   const Context& context);
  Result<std::uint64_t> run_unread(std::string_view statement, const Request& request,
                                   const Context& context);

  Lifeline connection_;
  std::map<std::string, OpenCursor> cursors_;
  std::uint64_t cursors_opened_ = 0;
  std::optional<std::string> way_back_;  // Set while a request's scope is the current one.
  std::optional<Scope> manual_;          // Set while auto-commit is off.
};

}  // namespace agents::sql
