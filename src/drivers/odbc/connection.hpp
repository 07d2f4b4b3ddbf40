#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>

#include "drivers/odbc/profile.hpp"
#include "sql/direct.hpp"

namespace agents::drivers::odbc {

struct ConnectOptions {
  sql::Access access = sql::Access::kWrite;
  std::string schema;  // Takes the place of the login's own.
  std::chrono::seconds statement_timeout{};
};

Result<std::unique_ptr<sql::DirectConnection>> connect(std::span<const Profile> profiles,
                                                       const sql::Login& login,
                                                       const ConnectOptions& options);

// For a DBX agent that serves these profiles, which must stay.
[[nodiscard]] sql::Connector connector(std::span<const Profile> profiles);

}  // namespace agents::drivers::odbc
