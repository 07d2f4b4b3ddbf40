#include "engines/postgres/client/errors.hpp"

#include <algorithm>
#include <optional>

#include "base/advice.hpp"
#include "base/text.hpp"
#include "engines/postgres/client/library.hpp"

namespace agents::engines::postgres {
namespace {

struct Meaning {
  ErrorCode code;
  Advice advice;
};

Advice check_server() {
  return next_step(Action::kStartServer, "check that the server is up, then try again");
}

std::optional<Meaning> meaning_of(std::string_view state) {
  // By a SQLSTATE, or its class.
  const auto is = [&](std::string_view start) { return state.starts_with(start); };
  const auto as = [](ErrorCode code, const Advice& advice) { return Meaning{code, advice}; };
  using enum ErrorCode;
  if (is("55P03")) {
    return as(kBusy, "another connection holds a lock; end its transaction" +
                         on_command_line("or raise --lock-timeout"));
  }
  if (is("40")) return as(kBusy, "another connection got in the way; try again");
  if (is("57014")) {
    return as(kTimeout, "narrow the statement, or raise the server's statement_timeout");
  }
  if (is("25006")) return as(kReadOnly, write_instead());
  if (is("42501")) {
    return as(kPermissionDenied,
              "grant that privilege, or log in as the owner of the database and its objects");
  }
  if (is("28")) {
    return as(kPermissionDenied,
              on_command_line("check --user and --password, and the server's pg_hba.conf"));
  }
  if (is("3D000")) {
    return as(kNotFound, "check the name" +
                             next_step(Action::kLog, "if it was dropped, find a checkpoint with"));
  }
  if (is("53")) return as(kIo, "the server is short of disk space, memory or connections");
  if (is("57P") || is("08")) return as(kIo, check_server());
  return std::nullopt;
}

// libpq's message in one line, without what it says twice or adds for developers.
std::string one_line(std::string_view message) {
  std::vector<std::string> lines;
  for (const std::string_view line : split(message, '\n')) {
    if (line.empty() || line.starts_with('\t') || line.starts_with("LOCATION:")) continue;
    if (std::ranges::count(lines, line) == 0) lines.emplace_back(line);
  }
  return replace_all(join(lines, "; "), "  ", " ");
}

// In a verbose message it follows the severity: "FATAL:  3D000: database …". Of several hosts,
// the last has ended the attempt.
std::string_view state_in(std::string_view message) {
  std::string_view state;
  for (auto at = message.find(":  "); at != std::string_view::npos; at = message.find(":  ", at)) {
    at += 3;
    const std::string_view code = message.substr(at, 6);
    if (code.size() == 6 && is_digit(code.front()) && code.back() == ':') state = code.substr(0, 5);
  }
  return state;
}

// PgBouncer has one state for every failure to log in, its own or the server's.
std::string_view without_pooler(std::string_view state, std::string_view message) {
  const auto says = [&](std::string_view words) { return contains(message, words); };
  if (state != "08P01") return state;
  if (says("authentication failed")) return "28P01";
  return says("database \"") && says("\" does not exist") ? "3D000" : state;
}

}  // namespace

std::string error_field(const PGresult* result, int field) {
  const char* text = pq().result_error_field(result, field);
  return text == nullptr ? "" : text;
}

Error statement_error(const PGconn* connection, const PGresult* result) {
  const std::string state = error_field(result, PG_DIAG_SQLSTATE);
  if (state.empty()) {
    return advised({ErrorCode::kIo, "the connection to the server was lost",
                    one_line(pq().error_message(connection))},
                   check_server());
  }
  Error error{ErrorCode::kEngine, error_field(result, PG_DIAG_MESSAGE_PRIMARY),
              one_line(error_field(result, PG_DIAG_MESSAGE_DETAIL)),
              error_field(result, PG_DIAG_MESSAGE_HINT)};
  if (const auto meaning = meaning_of(without_pooler(state, error.message))) {
    error.code = meaning->code;
    if (error.hint.empty() || !state.starts_with("53")) advise(error, meaning->advice);
  }
  return error;
}

Error connection_error(const PGconn* connection, const std::string& location) {
  const std::string_view message = pq().error_message(connection);
  Error error{ErrorCode::kIo, "cannot connect to " + quote(location), one_line(message)};
  const bool has_answered =
      contains(message, "FATAL") || contains(message, "SSL") || contains(message, "certificate");
  advise(error,
         next_step(has_answered ? Action::kInWords : Action::kStartServer,
                   "check that the server is up, and the host, the port and the TLS fields"));
  const bool lacks_password = pq().connection_needs_password(connection) != 0;
  if (const auto meaning =
          meaning_of(lacks_password ? "28P01" : without_pooler(state_in(message), message))) {
    error.code = meaning->code;
    advise(error, meaning->advice);
  }
  return error;
}

}  // namespace agents::engines::postgres
