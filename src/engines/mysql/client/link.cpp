#include "engines/mysql/client/link.hpp"

#include <fmt/core.h>
#include <mysqld_error.h>
#include <poll.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engines/mysql/client/library.hpp"

namespace agents::engines::mysql {
namespace {

// Reading this long to the end of a result is cheaper than a second connection.
constexpr std::chrono::milliseconds kDrainGrace{20};

}  // namespace

Result<std::unique_ptr<Link>> Link::open(Address address) {
  auto link = std::make_unique<Link>(std::move(address));
  TRY(link->connect());
  return link;
}

Result<void> Link::connect() {
  handle_ = TRY(log_in(address_));
  lost_ = false;
  interrupter_.aim_at(handle());
  product_ = {.mariadb = api().is_mariadb(handle()) != 0,
              .version = static_cast<unsigned>(api().get_server_version(handle()))};
  // SET NAMES gives the server's default collation, which the login's one byte cannot name. The
  // write timeout is for a reader that takes its time, such as a pager.
  TRY(
      run(fmt::format("SET NAMES utf8mb4, autocommit = 1, completion_type = 0,"
                      " net_write_timeout = 3600, lock_wait_timeout = {0},"
                      " innodb_lock_wait_timeout = {0}",
                      address_.lock_timeout.count())));
  const auto selected = select_database();
  return selected || error_number_ == ER_BAD_DB_ERROR ? Result<void>() : selected;
}

Result<void> Link::select_database() {
  const auto selected = run("USE " + quote_name(address_.database));
  has_database_ = selected.has_value();
  return selected;
}

bool Link::in_transaction() const {
  return !lost_ && (handle()->server_status & SERVER_STATUS_IN_TRANS) != 0;
}

bool Link::was_ended() {
  if (!lost_ && has_answer()) settle();
  return lost_;
}

Result<void> Link::run(std::string_view sql) {
  return for_each(sql, [](Fields /*row*/) { return Result<void>(); });
}

Result<void> Link::for_each(std::string_view sql, const std::function<Result<void>(Fields)>& take) {
  TRY(send(sql));
  if (api().field_count(handle()) == 0) return {};
  std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(api().use_result(handle()),
                                                                  api().free_result);
  if (!result) return last_failure();
  std::vector<std::optional<std::string_view>> fields(api().num_fields(result.get()));
  while (char* const* row = api().fetch_row(result.get())) {
    const unsigned long* lengths = api().fetch_lengths(result.get());
    for (std::size_t i = 0; i < fields.size(); ++i) {
      fields[i].reset();
      if (row[i] != nullptr) fields[i].emplace(row[i], lengths[i]);
    }
    auto taken = take(fields);
    if (taken) continue;
    abandon([&] { result.reset(); });
    return taken;
  }
  return api().error_number(handle()) == 0 ? Result<void>() : last_failure();
}

Result<std::vector<Record>> Link::records(std::string_view sql) {
  std::vector<Record> found;
  TRY(for_each(sql, [&](Fields row) {
    Record& record = found.emplace_back();
    for (const auto& field : row) record.emplace_back(field.value_or(""));
    return Result<void>();
  }));
  return found;
}

Result<std::string> Link::value(std::string_view sql) {
  const std::vector<Record> found = TRY(records(sql));
  return found.empty() ? "" : found.front().front();
}

std::uint64_t Link::affected_rows() const {
  return api().affected_rows(handle());
}

Result<void> Link::check_warnings(std::span<const unsigned> expected) {
  if (api().warning_count(handle()) == 0) return {};
  for (const Record& warning : TRY(records("SHOW WARNINGS"))) {
    const auto number = static_cast<unsigned>(parse_integer(warning.at(1)).value_or(0));
    if (warning[0] == "Note" || std::ranges::count(expected, number) > 0 ||
        contains(warning.at(2), "deprecated")) {
      continue;
    }
    return failure(number, warning[2]);
  }
  return {};
}

Result<void> Link::start(std::string_view sql) {
  TRY(make_ready());
  return api().send_query(handle(), sql.data(), sql.size()) == 0 ? Result<void>() : last_failure();
}

bool Link::has_answer() const {
  pollfd socket{.fd = api().get_socket(handle()), .events = POLLIN};
  return ::poll(&socket, 1, 0) > 0;
}

Result<void> Link::await_answer() {
  return api().read_query_result(handle()) == 0 ? Result<void>() : last_failure();
}

void Link::interrupt(bool interrupted) {
  interrupted_ = interrupted;
  if (interrupted) {
    interrupter_.start();
  } else {
    interrupter_.stop();
  }
}

Result<void> Link::check_interrupt() const {
  return interrupted_ ? fail(ErrorCode::kCancelled, "cancelled") : Result<void>();
}

Result<void> Link::make_ready() {
  error_number_ = 0;
  TRY(check_interrupt());
  if (interrupter_.take_sent()) settle();
  return {};
}

Result<void> Link::send(std::string_view sql) {
  TRY(make_ready());
  if (api().real_query(handle(), sql.data(), sql.size()) != 0) return last_failure();
  return {};
}

Result<void> Link::finish() {
  while (api().more_results(handle()) != 0) {
    if (api().next_result(handle()) > 0) return last_failure();
    if (api().field_count(handle()) > 0) api().free_result(api().use_result(handle()));
  }
  return {};
}

void Link::abandon(const std::function<void()>& drain) {
  interrupter_.start(kDrainGrace);
  drain();
  std::ignore = finish();
  if (!interrupted_) interrupter_.stop();
}

Failure Link::last_failure() {
  return failure(api().error_number(handle()), api().error(handle()));
}

Failure Link::failure(unsigned number, std::string message) {
  error_number_ = number;
  settle();
  if (const auto going_on = check_interrupt(); !going_on) return Failure(going_on.error());
  // The error is to read as the original would give it.
  if (has_database_ && !address_.clone_of.empty()) {
    message = replace_all(message, address_.database, address_.clone_of);
  }
  return Failure(engine_error(number, std::move(message)));
}

// An error does not say whether the transaction has survived it. The answer to a ping does, and
// that also uses up a kill that found nothing to end.
void Link::settle() {
  lost_ = api().ping(handle()) != 0;
}

bool is_refusal(const Error& error) {
  using enum ErrorCode;
  return error.code == kEngine || error.code == kPermissionDenied || error.code == kNotFound ||
         error.code == kConflict || error.code == kUnsupported;
}

}  // namespace agents::engines::mysql
