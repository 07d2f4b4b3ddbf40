#include "engines/postgres/client/link.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/postgres/client/errors.hpp"
#include "engines/postgres/client/library.hpp"
#include "engines/postgres/sql/dialect.hpp"

namespace agents::engines::postgres {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A request that overtakes its statement has no effect, so it is repeated.
constexpr auto kCancelInterval = 250ms;
constexpr auto kCancelPatience = 10s;
constexpr std::size_t kCopyMessageBytes = std::size_t{1} << 20U;

bool is_error(const PGresult* result) {
  return pq().result_status(result) == PGRES_FATAL_ERROR ||
         pq().result_status(result) == PGRES_BAD_RESPONSE;
}

}  // namespace

void Release::operator()(PGresult* result) const {
  pq().clear(result);
}

void Release::operator()(PGconn* connection) const {
  pq().finish(connection);
}

Result<void> Link::run(const std::string& sql) {
  // The statements of one message share a transaction, which a BEGIN among them takes over.
  if (shares_sessions() && !in_transaction()) return exchange(set_statements("LOCAL") + sql);
  TRY(start(sql, nullptr));
  return finish(next_reply()).map([](const Reply& /*reply*/) {});
}

Result<void> Link::attempt(const std::string& sql) {
  TRY(run("SAVEPOINT attempt"));
  auto done = run(sql + "\n; RELEASE attempt");
  if (!done) clean_up("ROLLBACK TO attempt; RELEASE attempt");
  return done;
}

void Link::clean_up(const std::string& sql) {
  const std::string state = state_;
  cleaning_up_ = true;
  std::ignore = run(sql);
  cleaning_up_ = false;
  state_ = state;
}

Result<Records> Link::query(const std::string& sql, const Record& parameters) {
  TRY(start(sql, &parameters));
  const Reply reply = TRY(finish(next_reply()));
  Records records;
  for (int row = 0; row < pq().row_count(reply.get()); ++row) {
    Record& record = records.emplace_back();
    for (int column = 0; column < pq().field_count(reply.get()); ++column) {
      record.emplace_back(pq().get_value(reply.get(), row, column));
    }
  }
  return records;
}

Result<Record> Link::record(const std::string& sql, const Record& parameters) {
  Records records = TRY(query(sql, parameters));
  if (!records.empty()) return std::move(records.front());
  return fail(ErrorCode::kBusy, "an object was dropped while it was read", {}, "try again");
}

Result<void> Link::copy_out(const std::string& sql, const ByteSink& sink) {
  TRY(start(sql, nullptr));
  Reply reply = next_reply();
  if (pq().result_status(reply.get()) == PGRES_COPY_OUT) {
    if (auto taken = take_copied(sink); !taken) {
      abandon();
      return taken;
    }
    reply = next_reply();
  }
  return finish(std::move(reply)).map([](const Reply& /*reply*/) {});
}

Result<std::uint64_t> Link::copy_in(const std::string& sql,
                                    const std::function<Result<void>(const ByteSink&)>& produce) {
  const Record no_parameters;
  TRY(start(sql, &no_parameters));
  Reply reply = next_reply();
  Result<void> produced;
  if (pq().result_status(reply.get()) == PGRES_COPY_IN) {
    produced = produce([this](std::string_view bytes) -> Result<void> {
      for (; !bytes.empty(); bytes.remove_prefix(std::min(bytes.size(), kCopyMessageBytes))) {
        if (is_interrupted()) return fail(ErrorCode::kCancelled, "cancelled");
        const std::string_view part = bytes.substr(0, kCopyMessageBytes);
        if (pq().put_copy_data(connection_.get(), part.data(), static_cast<int>(part.size())) !=
            1) {
          return failure(nullptr);
        }
      }
      return {};
    });
    pq().put_copy_end(connection_.get(), produced ? nullptr : "abandoned");
    reply = next_reply();
  }
  auto last = finish(std::move(reply));
  TRY(produced);
  return changed_rows(TRY(std::move(last)).get());
}

Result<void> Link::stream(const std::string& sql) {
  const Record no_parameters;
  TRY(start(sql, &no_parameters));
  pq().set_single_row_mode(connection_.get());
  return {};
}

Result<Reply> Link::receive() {
  Reply reply = next_reply();
  if (pq().result_status(reply.get()) == PGRES_SINGLE_TUPLE) return reply;
  return finish(std::move(reply));
}

void Link::abandon() {
  cancel();
  std::ignore = finish(next_reply());
}

bool Link::in_transaction() const {
  const PGTransactionStatusType status = pq().transaction_status(connection_.get());
  return !parked_ && (status == PQTRANS_INTRANS || status == PQTRANS_INERROR);
}

std::map<std::string, std::string> Link::parameters() const {
  auto parameters = address_.parameters;
  parameters["host"] = pq().host(connection_.get());
  parameters["hostaddr"] = pq().hostaddr(connection_.get());
  parameters["port"] = pq().port(connection_.get());
  parameters["password"] = pq().pass(connection_.get());  // Also one from the password file.
  parameters["connect_timeout"] = std::to_string(address_.timeouts.connect.count());
  return parameters;
}

std::string Link::database() const {
  return pq().db(connection_.get());
}

std::string Link::user() const {
  return pq().user(connection_.get());
}

int Link::major_version() const {
  return pq().server_version(connection_.get()) / 10000;
}

const sql::Dialect& Link::dialect() const {
  return reported("standard_conforming_strings") == "off" ? kBackslashDialect : kDialect;
}

std::string Link::reported(const char* setting) const {
  const char* value = pq().parameter_status(connection_.get(), setting);
  return value == nullptr ? "" : value;
}

bool Link::is_ready(short events, int milliseconds) const {
  pollfd socket{.fd = pq().socket(connection_.get()), .events = events};
  return ::poll(&socket, 1, milliseconds) > 0;
}

Result<void> Link::exchange(const std::string& sql) {
  TRY(send(sql, nullptr));
  return last_reply(next_reply()).map([](const Reply& /*reply*/) {});
}

// With parameters, even none, the server takes exactly one statement.
Result<void> Link::send(const std::string& sql, const Record* parameters) {
  first_cancel_.reset();
  if (is_interrupted()) return fail(ErrorCode::kCancelled, "cancelled");
  if (parameters == nullptr) {
    if (pq().send_query(connection_.get(), sql.c_str()) == 0) return failure(nullptr);
    return {};
  }
  std::vector<const char*> values;
  for (const std::string& value : *parameters) values.push_back(value.c_str());
  const int sent =
      pq().send_query_params(connection_.get(), sql.c_str(), static_cast<int>(values.size()),
                             nullptr, values.data(), nullptr, nullptr, 0);
  return sent == 0 ? failure(nullptr) : Result<void>();
}

// A lost connection shows in the next reply.
void Link::await_input() {
  do {
    if (first_cancel_ || is_interrupted()) cancel();
  } while (pq().socket(connection_.get()) >= 0 && !is_ready(POLLIN, kPollMilliseconds));
  pq().consume_input(connection_.get());
}

// Passes on the rows of a COPY to its end, or until the sink fails.
Result<void> Link::take_copied(const ByteSink& sink) {
  while (pq().status(connection_.get()) == CONNECTION_OK) {
    char* line = nullptr;
    const int size = pq().get_copy_data(connection_.get(), &line, 1);
    const std::unique_ptr<char, decltype(&PQfreemem)> owner(line, pq().free_memory);
    if (size < 0) return {};
    if (size == 0) await_input();
    if (size > 0) TRY(sink({line, static_cast<std::size_t>(size) - 1}));
  }
  return failure(nullptr);
}

void Link::cancel() {
  const auto now = Clock::now();
  if (!first_cancel_) {
    first_cancel_ = now;
  } else if (now - *first_cancel_ > kCancelPatience) {
    ::shutdown(pq().socket(connection_.get()), SHUT_RDWR);
    return;
  } else if (now - last_cancel_ < kCancelInterval) {
    return;
  }
  last_cancel_ = now;
  PGcancel* request = pq().get_cancel(connection_.get());
  std::array<char, 256> problem{};
  pq().cancel(request, problem.data(), problem.size());
  pq().free_cancel(request);
}

Reply Link::next_reply() {
  while (pq().is_busy(connection_.get()) != 0 && pq().status(connection_.get()) == CONNECTION_OK) {
    await_input();
  }
  return Reply(pq().get_result(connection_.get()));
}

// Reads to the end of what was sent, passing over rows and copied data. The first error wins.
Result<Reply> Link::last_reply(Reply first) {
  Reply last;
  statements_done_ = 0;
  for (Reply reply = std::move(first); reply; reply = next_reply()) {
    if (pq().result_status(reply.get()) == PGRES_COPY_IN) {
      if (pq().put_copy_end(connection_.get(), "no data follows it") < 0) return failure(nullptr);
    } else if (pq().result_status(reply.get()) == PGRES_COPY_OUT) {
      TRY(take_copied([](std::string_view /*line*/) { return Result<void>(); }));
    }
    if (!is_error(reply.get())) ++statements_done_;
    if (!last || !is_error(last.get())) last = std::move(reply);
  }
  if (is_error(last.get())) return failure(last.get());
  return last;
}

Failure Link::failure(const PGresult* result) {
  state_ = error_field(result, PG_DIAG_SQLSTATE);
  if (!cleaning_up_) {
    const auto field = [&](int code) { return error_field(result, code); };
    refusal_ = {state_,
                field(PG_DIAG_MESSAGE_PRIMARY),
                field(PG_DIAG_MESSAGE_DETAIL),
                field(PG_DIAG_SCHEMA_NAME),
                field(PG_DIAG_TABLE_NAME),
                field(PG_DIAG_COLUMN_NAME),
                field(PG_DIAG_CONSTRAINT_NAME)};
  }
  if (first_cancel_) return fail(ErrorCode::kCancelled, "cancelled");
  return Failure(statement_error(connection_.get(), result));
}

std::uint64_t changed_rows(PGresult* reply) {
  const std::string_view verb = split(pq().cmd_status(reply), ' ').front();
  if (verb == "SELECT" || verb == "FETCH" || verb == "MOVE") return 0;
  return static_cast<std::uint64_t>(parse_integer(pq().cmd_tuples(reply)).value_or(0));
}

}  // namespace agents::engines::postgres
