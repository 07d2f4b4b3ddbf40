#include "sql/client_session.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "sql/statements.hpp"

namespace agents::sql {
namespace {

using MultisetDifference = ResultStream::MultisetDifference;

constexpr std::uint64_t kDefaultFetchSize = 2000;
constexpr std::size_t kMaxCursors = 128;
constexpr std::string_view kSavepoint = "SAVEPOINT agents_transaction";

// ROLLBACK TO counts too. These must get through when nothing else does, in a failed transaction.
bool ends_or_rewinds(std::string_view statement, const Dialect& dialect) {
  return first_tokens(statement, 1, dialect)[0].is_one_of("COMMIT END ROLLBACK ABORT");
}

ClientSession::Take with_readers(const DirectConnection& connection, const ResultColumns& columns,
                                 const ClientSession::Take& take) {
  std::vector<ValueReader> readers;
  readers.reserve(columns.types.size());
  for (const std::string& type : columns.types) readers.push_back(connection.reader_for(type));
  if (std::ranges::all_of(readers, std::logical_not<>())) return take;
  return [readers, take](Row row) {
    for (std::size_t i = 0; i < readers.size(); ++i) {
      if (readers[i] && !std::holds_alternative<Null>(row[i])) row[i] = readers[i](row[i]);
    }
    return take(row);
  };
}

std::string as_plan(const std::vector<std::string>& names, const std::vector<Row>& rows,
                    std::string_view wanted) {
  const auto column = static_cast<std::size_t>(std::ranges::find(names, wanted) - names.begin());
  const bool is_table = column == names.size() && names.size() > 1;
  std::vector<std::string> lines;
  if (is_table) lines.push_back(join(names, "\t"));
  for (const Row& row : rows) {
    std::vector<std::string> cells(row.size());
    std::ranges::transform(row, cells.begin(), to_text);
    lines.push_back(column < cells.size() ? cells[column] : join(cells, "\t"));
  }
  return join(lines, "\n");
}

Failure no_manual_transaction() {
  return fail(ErrorCode::kUsage, "no manual transaction is open");
}

}  // namespace

Result<Page> ClientSession::execute(const Request& request, std::uint64_t page_size,
                                    const Take& take, const Context& context) {
  if (page_size != kAllRows && cursors_.size() == kMaxCursors) {
    return fail(ErrorCode::kUsage,
                fmt::format("{} cursors are open, the most that a session holds", kMaxCursors),
                "close one, or fetch it to its end");
  }
  const std::vector<std::string_view> statements = TRY(split(request.sql));
  if (statements.empty()) return Page();
  OpenCursor cursor = TRY(start(statements.front(), request, context));
  for (const std::string_view later : std::span(statements).subspan(1)) {
    if (std::exchange(cursor.holds_connection, false)) {
      TRY(cursor.stream.set_aside(MultisetDifference::kStop, context));
    }
    TRY(run_unread(later, {.scope = request.scope, .timeout = request.timeout}, context));
  }
  const std::string name = request.cursor_prefix + std::to_string(++cursors_opened_);
  cursors_.emplace(name, std::move(cursor));
  return fetch(name, page_size, take, context);
}

Result<Page> ClientSession::fetch(const std::string& cursor, std::uint64_t page_size,
                                  const Take& take, const Context& context) {
  auto entry = cursors_.extract(cursor);
  if (!entry) {
    return fail(ErrorCode::kUsage, "the cursor " + quote(cursor) + " is not open",
                "it has ended, expired or been closed; run the query again");
  }
  OpenCursor& open = entry.mapped();
  if (open.failure) return Failure(*open.failure);
  ResultStream& stream = open.stream;
  TRY(stream.fetch(page_size, with_readers(*connection_, stream.columns(), take), context));
  Page page{stream.columns(), stream.affected_rows(), stream.truncated()};
  if (!stream.has_more()) {
    if (open.holds_connection && !is_busy()) connection_.note_transaction();
    return page;
  }
  page.cursor = cursor;
  open.used = Clock::now();
  cursors_.insert(std::move(entry));
  return page;
}

void ClientSession::close_cursors_unused_since(Clock::time_point time) {
  std::erase_if(cursors_, [&](const auto& each) { return each.second.used <= time; });
}

Result<std::uint64_t> ClientSession::run_batch(std::span<const std::string> statements,
                                               const Scope& scope, const Context& context) {
  std::uint64_t changed = 0;
  for (std::size_t number = 1; const std::string& sql : statements) {
    changed += TRY(run_to_end(sql, scope, context).map_error([&](Error error) {
      error.message = fmt::format("Statement {} failed: {}", number, error.message);
      return error;
    }));
    ++number;
  }
  return changed;
}

Result<std::uint64_t> ClientSession::run_transaction(std::span<const std::string> statements,
                                                     const Scope& scope, const Context& context) {
  const bool commits_itself = TRY(check_for_transaction(statements));
  free_connection(context);
  TRY(connection_.revive(context));
  const bool nested = manual_ || connection_->in_transaction();
  if (nested && (commits_itself || !connection_->dialect().savepoints)) {
    return fail(ErrorCode::kUnsupported, "these statements cannot run inside the open transaction",
                "commit it or roll it back first");
  }
  // In this mode a statement that commits by itself is followed by a new transaction.
  if (!nested) TRY(begin_manual(scope, context));
  if (nested) TRY(run_to_end(kSavepoint, scope, context));

  Result<std::uint64_t> changed = run_batch(statements, scope, context);
  if (nested) {
    if (!changed) std::ignore = run_to_end(fmt::format("ROLLBACK TO {}", kSavepoint), {}, {});
    const auto released = run_to_end(fmt::format("RELEASE {}", kSavepoint), scope, {});
    return changed && !released ? released : changed;
  }
  changed =
      changed.and_then([&](auto rows) { return commit_manual(context).map([=] { return rows; }); });
  if (changed) return changed;
  std::ignore = roll_back_manual();
  manual_.reset();
  if (commits_itself) {
    changed.error().message +=
        " (this engine commits at each definition statement, so earlier statements may have "
        "stayed)";
  }
  return changed;
}

Result<void> ClientSession::begin_manual(const Scope& scope, const Context& context) {
  free_connection(context);
  TRY(manual_ ? connection_.revive(context) : connection_.admit("BEGIN", context));
  if (manual_ || connection_->in_transaction()) {
    return fail(ErrorCode::kUsage, "a transaction is already open",
                "commit it or roll it back first");
  }
  TRY(watched([&] { return select(scope).and_then([&] { return connection_->begin(); }); },
              context));
  connection_.note_transaction();
  manual_ = scope;
  return {};
}

Result<void> ClientSession::commit_manual(const Context& context) {
  if (!manual_) return no_manual_transaction();
  free_connection(context);
  if (auto admitted = connection_.admit("COMMIT", context); !admitted) {
    if (admitted.error().code == ErrorCode::kCancelled) return admitted;
    if (!connection_->was_ended()) std::ignore = roll_back_manual();
    manual_.reset();
    return admitted;
  }
  Result<void> done;
  if (connection_->in_transaction()) done = watched([&] { return connection_->commit(); }, context);
  if (!done) done = Failure(connection_.note_failure("COMMIT", std::move(done.error())));
  if (done) connection_.note_transaction();
  if (done || !connection_.in_transaction()) manual_.reset();
  return done;
}

Result<void> ClientSession::roll_back_manual() {
  if (!manual_) return no_manual_transaction();
  free_connection({});
  Result<void> done = connection_.admit("ROLLBACK", {});
  if (done && connection_->in_transaction()) done = connection_->roll_back();
  if (!done && !connection_->was_ended()) return done;
  connection_.note_end_of_transaction();
  manual_.reset();
  return {};
}

Result<Plan> ClientSession::explain(Request request, bool measure, const Context& context) {
  const std::vector<std::string_view> statements = TRY(split(request.sql));
  if (statements.size() != 1) return fail(ErrorCode::kUsage, "a plan is of exactly one statement");
  const Explainer explainer = connection_->explainer();
  const bool measured = measure && !explainer.measured_plan.empty() &&
                        is_query(statements.front(), connection_->dialect());
  request.sql =
      fmt::format("{} {}", measured ? explainer.measured_plan : explainer.plan, statements.front());
  QueryResult result;
  const Page page =
      TRY(execute(request, kAllRows, std::bind_front(&QueryResult::row, &result), context));
  return Plan{as_plan(page.columns.names, result.rows, explainer.column), measured};
}

Result<void> ClientSession::inspect(const std::function<Result<void>(Metadata&)>& look,
                                    const Context& context) {
  if (!connection_->interleaves_queries()) free_connection(context);
  if (!is_busy()) TRY(connection_.revive(context));
  return watched([&] { return select({}).and_then([&] { return look(connection_->metadata()); }); },
                 context);
}

Result<void> ClientSession::ping(const Context& context) {
  if (!is_busy()) TRY(connection_.revive(context));
  return probe(context);
}

// A keep-alive is no reason to set a long result aside. Its next fetch would find a dead link.
Result<void> ClientSession::probe(const Context& context) {
  if (is_busy()) return {};
  return watched([&] { return connection_->ping(); }, context);
}

Result<std::vector<std::string_view>> ClientSession::split(std::string_view sql) const {
  if (contains(sql, '\0')) return fail(ErrorCode::kInvalidArgument, "the SQL holds a NUL byte");
  std::vector<std::string_view> texts;
  for (const Statement& statement : TRY(split_statements(sql, connection_->dialect()))) {
    texts.push_back(statement.text);
  }
  return texts;
}

// Says whether one of the statements may commit by itself.
Result<bool> ClientSession::check_for_transaction(std::span<const std::string> statements) const {
  bool commits_itself = false;
  for (const std::string& sql : statements) {
    for (const std::string_view statement : TRY(split(sql))) {
      if (transaction_control(statement, connection_->dialect()) != TransactionControl::kNone) {
        return fail(ErrorCode::kInvalidArgument,
                    "BEGIN, COMMIT and ROLLBACK cannot be part of a transaction; leave them out");
      }
      commits_itself =
          commits_itself || connection_->placement_of(statement) == Placement::kCommits;
    }
  }
  return commits_itself;
}

Result<ClientSession::OpenCursor> ClientSession::start(std::string_view statement,
                                                       const Request& request,
                                                       const Context& context) {
  const bool query = is_query(statement, connection_->dialect());
  if (!query || !connection_->interleaves_queries()) free_connection(context);
  if (is_busy()) return send(statement, query, request, context);
  TRY(connection_.admit(statement, context));
  Result<OpenCursor> cursor = send(statement, query, request, context);
  if (!cursor) return Failure(connection_.note_failure(statement, std::move(cursor.error())));
  connection_.note_success(statement);
  if (!cursor->holds_connection) connection_.note_transaction();
  return cursor;
}

Result<ClientSession::OpenCursor> ClientSession::send(std::string_view statement, bool query,
                                                      const Request& request,
                                                      const Context& context) {
  TRY(watched([&] { return prepare_for(statement, request.scope); }, context));
  connection_.note_transaction();

  const QueryOptions limits{.max_rows = std::clamp<std::uint64_t>(request.max_rows, 1, INT64_MAX),
                            .timeout = request.timeout};
  connection_->set_fetch_size(std::min(
      request.fetch_size > 0 ? request.fetch_size : kDefaultFetchSize, limits.max_rows + 1));
  ResultStream stream =
      TRY(ResultStream::start_statement(*connection_, statement, Intent::kWrite, limits, context));
  // Stopping INSERT … RETURNING would undo it, or hide that its commit failed.
  if (!query) TRY(stream.set_aside(MultisetDifference::kRunToEnd, context));
  return OpenCursor{
      .source = connection_.share(), .stream = std::move(stream), .holds_connection = query};
}

Result<void> ClientSession::prepare_for(std::string_view statement, const Scope& scope) {
  const Dialect& dialect = connection_->dialect();
  if (ends_or_rewinds(statement, dialect)) return {};
  TRY(select(scope));
  const bool lacks_transaction =
      manual_ && !connection_->in_transaction() &&
      transaction_control(statement, dialect) == TransactionControl::kNone;
  return lacks_transaction ? connection_->begin() : Result<void>();
}

// It switches every time, since a statement or a rollback may have changed the schema meanwhile.
Result<void> ClientSession::select(const Scope& scope) {
  std::string statement = TRY(connection_->switch_to(scope));
  if (statement.empty() && manual_) statement = TRY(connection_->switch_to(*manual_));
  if (!statement.empty()) {
    if (!way_back_) way_back_ = TRY(connection_->switch_back());
    TRY(run_statement(*connection_, statement));
  } else if (way_back_) {
    if (!way_back_->empty()) {
      TRY(run_statement(*connection_, *way_back_));
      connection_.note_setting(*way_back_);
    }
    if (!connection_->in_transaction()) way_back_.reset();  // A rollback could undo it.
  }
  return {};
}

bool ClientSession::is_busy() const {
  return std::ranges::any_of(cursors_, [](auto& each) { return each.second.holds_connection; });
}

void ClientSession::free_connection(const Context& context) {
  for (auto& [name, cursor] : cursors_) {
    if (!std::exchange(cursor.holds_connection, false)) continue;
    const Result<void> moved = cursor.stream.set_aside(MultisetDifference::kStop, context);
    if (!moved) cursor.failure = moved.error();
  }
}

Result<void> ClientSession::watched(const std::function<Result<void>()>& work,
                                    const Context& context) {
  TRY(context.check());
  const Watchdog watchdog(*connection_, {}, context);
  return work().map_error([&](Error error) { return watchdog.explain(std::move(error)); });
}

Result<std::uint64_t> ClientSession::run_to_end(std::string_view sql, const Scope& scope,
                                                const Context& context) {
  std::uint64_t changed = 0;
  for (const std::string_view statement : TRY(split(sql))) {
    changed += TRY(run_unread(statement, {.scope = scope}, context));
  }
  return changed;
}

Result<std::uint64_t> ClientSession::run_unread(std::string_view statement, const Request& request,
                                                const Context& context) {
  ResultStream stream = TRY(start(statement, request, context)).stream;
  TRY(stream.set_aside(MultisetDifference::kRunToEnd, context));
  return stream.affected_rows();
}

}  // namespace agents::sql
