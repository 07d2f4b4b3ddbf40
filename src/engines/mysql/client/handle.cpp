#include "engines/mysql/client/handle.hpp"

#include <errmsg.h>
#include <mysqld_error.h>

#include <optional>

#include "base/errors.hpp"
#include "base/redaction.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "engines/mysql/client/library.hpp"
#include "engines/mysql/client/tls_gate.hpp"

namespace agents::engines::mysql {
namespace {

// Numbers that only MySQL uses, so MariaDB's headers lack them.
constexpr unsigned kQueryTimeout = 3024;
constexpr unsigned kAccountLocked = 3118;
constexpr unsigned kInsecureTransport = 3159;
constexpr unsigned kLockNotAvailable = 3572;
constexpr unsigned kSchemaReadOnly = 3989;
constexpr unsigned kIdleTimeout = 4031;

void set_tls_options(MYSQL* handle, const Address& address) {
  const auto file = [](const std::string& path) { return path.empty() ? nullptr : path.c_str(); };
  // Given an authority, the library checks the chain; with this flag, the host's name as well.
  const bool verify = address.tls >= TlsMode::kVerifyCa;
  const my_bool check_name =
      address.tls == TlsMode::kVerifyFull || (verify && address.tls_ca.empty()) ? 1 : 0;
  api().ssl_set(handle, file(address.tls_key), file(address.tls_certificate),
                verify ? file(address.tls_ca) : nullptr, nullptr, nullptr);
  api().options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &check_name);
}

void set_options(MYSQL* handle, const Address& address) {
  const unsigned off = 0;
  const unsigned protocol = address.is_socket() ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;
  const auto timeout = static_cast<unsigned>(address.timeouts.connect.count());
  api().options(handle, MYSQL_OPT_PROTOCOL, &protocol);
  api().options(handle, MYSQL_OPT_CONNECT_TIMEOUT, &timeout);
  api().options(handle, MYSQL_OPT_LOCAL_INFILE, &off);
  api().options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  api().optionsv(handle, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "agents");
  const my_bool unchecked = 0;  // Later versions of the library check by default.
  api().options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &unchecked);
  const TlsMode weakest_with_tls = address.is_socket() ? TlsMode::kRequire : TlsMode::kPrefer;
  if (address.tls >= weakest_with_tls) set_tls_options(handle, address);
}

}  // namespace

void CloseHandle::operator()(st_mysql* handle) const {
  api().close(handle);
}

Result<Handle> log_in(const Address& address) {
  TRY(load_library());
  static const bool kReady = api().server_init(0, nullptr, nullptr) == 0 && TlsGate::install();
  Handle handle(kReady ? api().init(nullptr) : nullptr);
  if (!handle) return fail(ErrorCode::kInternal, "the MySQL client library did not start");
  set_options(handle.get(), address);
  const std::string headline = "cannot connect to " + quote(address.server());
  const char* host = address.host.c_str();
  const unsigned long flags =
      CLIENT_MULTI_RESULTS | (address.counts_matched_rows ? CLIENT_FOUND_ROWS : 0);
  std::optional<TlsGate> gate;
  if (address.tls >= TlsMode::kRequire) gate.emplace();
  const bool connected =
      api().real_connect(handle.get(), address.is_socket() ? "localhost" : host,
                         address.user.c_str(), address.password.c_str(), nullptr, address.port,
                         address.is_socket() ? host : nullptr, flags) != nullptr;
  if (gate && (connected ? api().get_ssl_cipher(handle.get()) == nullptr : gate->has_refused())) {
    return fail(ErrorCode::kIo, headline, "TLS is required, and the server does not offer it",
                "turn it on in the server" + on_command_line("or set --ssl-mode prefer"));
  }
  if (!connected) {
    Error error = engine_error(api().error_number(handle.get()), api().error(handle.get()));
    return Failure(retitled(redacted(std::move(error), {address.password}), headline));
  }
  return handle;
}

Error engine_error(unsigned number, std::string message) {
  const auto as = [&](ErrorCode code, const Advice& advice) {
    return advised({code, escape_invalid_utf8(message)}, advice);
  };
  using enum ErrorCode;
  switch (number) {
    case ER_ACCESS_DENIED_ERROR:
    case ER_ACCESS_DENIED_NO_PASSWORD_ERROR:
    case ER_HOST_NOT_PRIVILEGED:
    case kAccountLocked:
    case kInsecureTransport:
      return as(kPermissionDenied, "check the user, the password and the TLS that the login needs");
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
    case ER_COLUMNACCESS_DENIED_ERROR:
    case ER_PROCACCESS_DENIED_ERROR:
    case ER_SPECIFIC_ACCESS_DENIED_ERROR:
    case ER_BINLOG_CREATE_ROUTINE_NEED_SUPER:
      return as(kPermissionDenied, "check the name, or grant the login that privilege");
    case ER_BAD_DB_ERROR:
    case ER_NO_DB_ERROR:
      return as(kNotFound,
                on_command_line("check --dbname") +
                    next_step(Action::kLog, "if it was dropped, find a checkpoint with"));
    case ER_LOCK_WAIT_TIMEOUT:
    case kLockNotAvailable:
      return as(kBusy, "another connection holds a lock: end its transaction" +
                           on_command_line("or raise --lock-timeout"));
    case ER_LOCK_DEADLOCK:
    case ER_TABLE_DEF_CHANGED:
    case ER_CON_COUNT_ERROR:
    case ER_TOO_MANY_USER_CONNECTIONS:
    case ER_USER_LIMIT_REACHED: return as(kBusy, "try again");
    case ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION: return as(kReadOnly, write_instead());
    case ER_READ_ONLY_MODE:
    case kSchemaReadOnly: return as(kReadOnly, "");
    case ER_WARN_ALLOWED_PACKET_OVERFLOWED:
      return as(kUnsupported, "raise the server's max_allowed_packet");
    case ER_QUERY_INTERRUPTED: return as(kCancelled, "");
    case ER_STATEMENT_TIMEOUT:
    case kQueryTimeout: return as(kTimeout, "the limit is the server's own");
    case CR_SSL_CONNECTION_ERROR:
      return as(kIo, on_command_line("check --ssl-mode, --ssl-ca and the host's name"));
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_UNKNOWN_HOST:
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case kIdleTimeout:
    case ER_CONNECTION_KILLED:
    case ER_SERVER_SHUTDOWN:
      return as(kIo, next_step(Action::kStartServer,
                               "check that the server runs, and its host and port"));
    default: return as(kEngine, "");
  }
}

}  // namespace agents::engines::mysql
