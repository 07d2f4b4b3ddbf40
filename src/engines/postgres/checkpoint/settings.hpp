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

// These run `work` under settings on which users' functions rely. None can be nested in itself, and
// a failure leaves its settings in force.

// With row security, and the search path of a new session followed by the extensions' schemas.
Result<void> on_the_users_path(Link& link, const std::function<Result<void>()>& work);
// With a new session's time zone, and its styles of dates, intervals, floats and bytes.
Result<void> in_the_users_formats(Link& link, const std::function<Result<void>()>& work);
// With both.
Result<void> as_the_user(Link& link, const std::function<Result<void>()>& work);

}  // namespace agents::engines::postgres
