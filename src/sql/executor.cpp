#include "sql/executor.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/pause.hpp"
#include "base/text.hpp"
#include "sql/spool.hpp"
#include "sql/statements.hpp"

namespace agents {

Result<void> QueryResult::begin(const ResultColumns& result_columns) {
  columns = result_columns;
  return {};
}

Result<void> QueryResult::row(const Row& next) {
  rows.push_back(next);
  return {};
}

Result<void> QueryResult::end(bool was_truncated) {
  truncated = was_truncated;
  return {};
}

namespace sql {

Watchdog::Watchdog(Connection& connection, std::chrono::milliseconds timeout,
                   const Context& context)
    : connection_(connection), timeout_(timeout), stop_(context.stop_token()) {
  on_stop_.emplace(stop_, [this] { connection_.interrupt(true); });
  if (timeout.count() <= 0) return;
  timer_ = std::jthread([this](const std::stop_token& finished) {
    if (!pause_for(timeout_, finished)) return;
    timed_out_ = true;
    connection_.interrupt(true);
  });
}

Watchdog::~Watchdog() {
  timer_ = {};
  on_stop_.reset();
  connection_.interrupt(false);
}

Error Watchdog::explain(Error error) const {
  if (stop_.stop_requested()) return {.code = ErrorCode::kCancelled, .message = "cancelled"};
  if (!timed_out_) return error;
  const bool is_the_resources = timeout_ == connection_.statement_timeout();
  return advised(
      {ErrorCode::kTimeout, fmt::format("the statement took longer than {} s",
                                        std::chrono::duration<double>(timeout_).count())},
      "narrow it" + on_command_line(is_the_resources ? "or raise the resource's --statement-timeout"
                                                     : "or raise --timeout"));
}

ResultStream::ResultStream(Connection& connection, const QueryOptions& options)
    : connection_(&connection),
      timeout_(options.timeout.count() > 0 ? options.timeout : connection.statement_timeout()),
      rows_left_(options.max_rows) {}

Result<ResultStream> ResultStream::start(Connection& connection, std::string_view sql,
                                         Intent intent, const QueryOptions& options,
                                         const Context& context) {
  TRY(context.check());
  if (contains(sql, '\0')) return fail(ErrorCode::kInvalidArgument, "the SQL holds a NUL byte");
  const std::vector<Statement> statements = TRY(split_statements(sql, connection.dialect()));
  if (statements.size() > 1) {
    return fail(ErrorCode::kInvalidArgument,
                fmt::format("a query is one statement, and this is {}", statements.size()), {},
                "send them one at a time" + write_instead());
  }
  if (statements.empty()) return ResultStream(connection, options);
  return start_statement(connection, statements.front().text, intent, options, context);
}

Result<ResultStream> ResultStream::start_statement(Connection& connection,
                                                   std::string_view statement, Intent intent,
                                                   const QueryOptions& options,
                                                   const Context& context) {
  TRY(context.check());
  ResultStream stream(connection, options);
  const Watchdog watchdog(connection, stream.timeout_, context);
  const auto opened = stream.open(statement, intent, options.schema);
  if (!opened) return Failure(watchdog.explain(opened.error()));
  return stream;
}

Result<void> ResultStream::open(std::string_view statement, Intent intent,
                                std::string_view schema) {
  const Dialect& dialect = connection_->dialect();
  if (!trim(schema).empty() && !dialect.switch_schema.empty()) {
    TRY(run_statement(*connection_,
                      replace_all(dialect.switch_schema, "{}", dialect.quote(schema))));
  }
  cursor_ = TRY(connection_->execute(statement, intent));
  columns_ = cursor_->columns();
  return read_ahead();
}

Result<void> ResultStream::fetch(std::uint64_t page_size,
                                 const std::function<Result<void>(const Row&)>& take,
                                 const Context& context) {
  const Watchdog watchdog(*connection_, timeout_, context);
  for (; page_size > 0 && has_more(); --page_size) {
    --rows_left_;
    const auto done = take(ahead_).and_then([this] { return read_ahead(); });
    if (done) continue;
    cursor_.reset();
    return Failure(watchdog.explain(done.error()));
  }
  return {};
}

Result<void> ResultStream::set_aside(MultisetDifference unmatched, const Context& context) {
  if (!has_more()) return {};
  const Watchdog watchdog(*connection_, timeout_, context);
  return spool(unmatched).map_error(
      [&](Error error) { return watchdog.explain(std::move(error)); });
}

// One row has been read ahead, so the last one that this keeps is the first beyond the cap.
Result<void> ResultStream::spool(MultisetDifference unmatched) {
  const std::unique_ptr<Cursor> source = std::move(cursor_);
  auto kept = std::make_unique<Spool>(columns_);
  Row row;
  for (std::uint64_t room = rows_left_;
       (room > 0 || unmatched == MultisetDifference::kRunToEnd) && TRY(source->next(row));) {
    if (room == 0) continue;
    TRY(kept->add(row));
    --room;
  }
  cursor_ = std::move(kept);
  return {};
}

Result<void> ResultStream::read_ahead() {
  const bool found = TRY(cursor_->next(ahead_));
  if (!found && columns_.names.empty()) affected_rows_ = cursor_->affected_rows();
  truncated_ = found && rows_left_ == 0;
  if (!found || truncated_) cursor_.reset();
  return {};
}

Result<void> run_query(Connection& connection, std::string_view sql, const QueryOptions& options,
                       RowSink& sink, const Context& context) {
  ResultStream stream = TRY(ResultStream::start(connection, sql, Intent::kRead, options, context));
  TRY(sink.begin(stream.columns()));
  TRY(stream.fetch(UINT64_MAX, [&](const Row& row) { return sink.row(row); }, context));
  return sink.end(stream.truncated());
}

Result<std::uint64_t> run_statement(Connection& connection, std::string_view statement) {
  const std::unique_ptr<Cursor> cursor = TRY(connection.execute(statement, Intent::kWrite));
  for (Row row; TRY(cursor->next(row));) {
  }
  return cursor->affected_rows();
}

}  // namespace sql
}  // namespace agents
