#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "agents/handler.hpp"
#include "types/settings.hpp"

namespace agents::engines::mysql {

// From the least strict to the most.
enum class TlsMode { kDisable, kPrefer, kRequire, kVerifyCa, kVerifyFull };

// All that it takes to connect. It holds the password, so never print it.
struct Address {
  std::string host;  // A name, an IP address without brackets, or a socket's path.
  unsigned port = 0;
  std::string database;
  std::string user;
  std::string password;
  TlsMode tls = TlsMode::kPrefer;
  std::string tls_ca;
  std::string tls_certificate;
  std::string tls_key;
  types::Timeouts timeouts;
  std::chrono::seconds lock_timeout{};
  std::string clone_of;              // Empty unless the database is a clone.
  bool counts_matched_rows = false;  // Also those that an UPDATE leaves as they are.

  // The server comes from the connection string if there is one; the fields fill its other gaps,
  // and ~/.my.cnf those that remain.
  static Result<Address> of(const HandlerConfig& config);

  [[nodiscard]] bool is_socket() const { return host.starts_with('/'); }
  // "host:port", or the socket's path.
  [[nodiscard]] std::string server() const;
  [[nodiscard]] Location location() const;
};

// `location` is a connection string, or the name of another database on the same server. The
// password goes along only to the same server, and for the same user.
Result<HandlerConfig> relocate(HandlerConfig config, std::string_view location);

}  // namespace agents::engines::mysql
