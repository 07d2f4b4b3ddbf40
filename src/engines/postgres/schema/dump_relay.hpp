#pragma once

#include <functional>
#include <string>

#include "base/os/file.hpp"
#include "engines/postgres/client/link.hpp"

namespace agents::engines::postgres {

// A local socket that passes for a server, and runs pg_dump's queries in a link's transaction.
// So pg_dump sees what that transaction sees, its own changes included; it needs no password and
// no second connection, cannot queue behind our locks, and leaves nothing on a pooled connection.
class DumpRelay {
 public:
  static Result<DumpRelay> listen();

  // How libpq reaches it.
  [[nodiscard]] std::string conninfo() const;

  // Serves one client of this user, until it leaves or a query fails; then closes the socket. It
  // waits for the client only while `is_expected`. The transaction is left as it was.
  Result<void> serve(Link& link, const std::function<bool()>& is_expected) &&;

 private:
  explicit DumpRelay(File socket) : socket_(std::move(socket)) {}

  File socket_;
};

}  // namespace agents::engines::postgres
