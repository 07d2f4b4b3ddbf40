#pragma once

#include <libpq-fe.h>

#include <string>

#include "agents/result.hpp"

namespace agents::engines::postgres {

// One of the PG_DIAG_ fields; empty if it is not there.
[[nodiscard]] std::string error_field(const PGresult* result, int field);

// The server's error, or the connection's if `result` is null or has none.
[[nodiscard]] Error statement_error(const PGconn* connection, const PGresult* result);

// Why a connection with verbose errors could not be made. Only a missing database is kNotFound.
[[nodiscard]] Error connection_error(const PGconn* connection, const std::string& location);

}  // namespace agents::engines::postgres
