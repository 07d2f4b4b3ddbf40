#pragma once

#include <memory>

#include "engines/mysql/client/address.hpp"

struct st_mysql;  // NOLINT(readability-identifier-naming)

namespace agents::engines::mysql {

struct CloseHandle {
  void operator()(st_mysql* handle) const;
};

// The client library's connection.
using Handle = std::unique_ptr<st_mysql, CloseHandle>;

// Logs in, without selecting the database. It reads no option file and no environment password.
Result<Handle> log_in(const Address& address);

// An error of the server or the client library, with the code and hint that its number calls for.
[[nodiscard]] Error engine_error(unsigned number, std::string message);

}  // namespace agents::engines::mysql
