#pragma once

#include <functional>

#include "engines/postgres/client/link.hpp"

// The settings of a transaction that captures or restores. None outlives it.
namespace agents::engines::postgres {

// Statements that give values one spelling and name their schemas, and lift the limits meant for
// applications. They take no snapshot.
[[nodiscard]] std::string pinned_settings(const Link& link);
// The same for the start of a transaction that may write, unless the server is a standby.
[[nodiscard]] std::string writable_settings(const Link& link);
Result<void> pin_settings(Link& link);

// Runs `work` with row security, and with the search path on which users' functions rely: a new
// session's, and the extensions' schemas. It cannot be nested, and a failure leaves them in force.
Result<void> as_the_user(Link& link, const std::function<Result<void>()>& work);

}  // namespace agents::engines::postgres
