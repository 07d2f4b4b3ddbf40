#include "engines/duckdb/client/link.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"

namespace agents::engines::duckdb {

using c::api;
using c::State;

// Most calls of the C API give no more than the message.
Failure engine_failure(const char* message) {
  std::string text = message == nullptr ? "DuckDB gave no reason" : message;
  const auto says = [&](std::string_view kind, std::string_view words) {
    return text.starts_with(kind) && contains(text, words);
  };
  if (text.starts_with("INTERRUPT Error")) return fail(ErrorCode::kCancelled, "cancelled");
  ErrorCode code = ErrorCode::kEngine;
  if (says("IO Error", "Could not set lock")) code = ErrorCode::kBusy;
  if (says("IO Error", "Corrupt database file")) code = ErrorCode::kDamaged;
  if (says("IO Error", "Permission denied") || text.starts_with("Permission Error")) {
    code = ErrorCode::kPermissionDenied;
  }
  if (says("Invalid Input Error", "read-only mode") ||
      says("TransactionContext Error", "read-only mode")) {
    code = ErrorCode::kReadOnly;
  }
  // The line numbers in its excerpt of the SQL are not those of the script.
  text.resize(std::min({text.size(), text.find("\n\nLINE "), text.find("\n\nStack Trace:")}));
  if (!says("Permission Error", "Cannot access file")) return fail(code, std::move(text));
  return fail(code, std::move(text), {},
              "here SQL can only read CSV and Parquet files that exist in a folder resource and "
              "are not hidden; give the path as one plain string");
}

Result<c::OwnedChunk> Chunks::next() {
  c::OwnedChunk chunk(api().fetch_chunk(outcome_));
  if (const char* error = api().result_error(&outcome_)) return engine_failure(error);
  return chunk;
}

Result<std::unique_ptr<Link>> Link::connect(c::Database* database) {
  auto link = std::make_unique<Link>();
  if (api().connect(database, link->connection_.out()) == State::kSuccess) return link;
  return fail(ErrorCode::kEngine, "DuckDB refused a connection to an open database");
}

Result<Link::Steps> Link::parse(const std::string& sql) const {
  Steps steps;
  steps.count = api().extract_statements(handle(), sql.c_str(), steps.statements.out());
  const char* error = api().extract_statements_error(steps.statements.get());
  if (error != nullptr) return engine_failure(error);
  return steps;
}

Result<void> Link::check_syntax(const std::string& sql) const {
  TRY(parse(sql));
  return {};
}

Result<Link::Prepared> Link::prepare(const std::string& sql, const Admit& admit_earlier) {
  const Result<Steps> steps = parse(sql);
  if (!steps) return Failure(steps.error());
  if (steps->count == 0) return prepare("SELECT NULL WHERE false");  // There is nothing to do.
  for (c::Index i = 0;; ++i) {
    Prepared step;
    if (api().prepare_extracted_statement(handle(), steps->statements.get(), i, step.out()) ==
        State::kError) {
      return engine_failure(api().prepare_error(step.get()));
    }
    if (i + 1 == steps->count) return step;
    if (admit_earlier) TRY(admit_earlier(api().prepared_statement_type(step.get())));
    TRY(start(step));
  }
}

Result<Chunks> Link::start(const Prepared& statement, Delivery delivery) {
  // Only a query streams. Anything else has taken effect when this returns.
  const bool streams = delivery == Delivery::kStreamed &&
                       api().prepared_statement_type(statement.get()) == c::StatementType::kSelect;
  c::Handle<c::Pending, &c::Api::destroy_pending> pending;
  const auto begin = streams ? api().pending_prepared_streaming : api().pending_prepared;
  if (begin(statement.get(), pending.out()) == State::kError) {
    return engine_failure(api().pending_error(pending.get()));
  }
  // DuckDB has just forgotten any earlier interrupt.
  if (interrupted_) api().interrupt(handle());
  Chunks chunks;
  if (api().execute_pending(pending.get(), chunks.outcome()) == State::kSuccess) return chunks;
  return engine_failure(api().result_error(chunks.outcome()));
}

Result<Chunks> Link::start(const std::string& sql) {
  return start(TRY(prepare(sql)));
}

void Link::roll_back() {
  const bool interrupted = interrupted_.exchange(false);
  std::ignore = start("ROLLBACK");
  if (interrupted) interrupted_ = true;
}

void Link::interrupt(bool interrupted) {
  interrupted_ = interrupted;
  if (interrupted) api().interrupt(handle());
}

}  // namespace agents::engines::duckdb
