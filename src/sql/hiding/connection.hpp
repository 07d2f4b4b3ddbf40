#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sql/driver.hpp"
#include "sql/hiding/hidden_columns.hpp"

namespace agents::sql {

// Fails with kPermissionDenied if the connection is no LineageSource.
Result<HiddenColumns> read_hidden_columns(Connection& connection,
                                          const std::vector<std::string>& patterns);

// The connection, with no statement or error able to show the columns that the patterns hide.
// It must outlive the result.
[[nodiscard]] std::unique_ptr<Connection> hiding(Connection& connection,
                                                 const std::vector<std::string>& patterns);

// Connects, and hides what the configuration says.
Result<std::unique_ptr<Connection>> connect_hiding(const Driver& driver,
                                                   const HandlerConfig& config, Access access,
                                                   const Context& context);

}  // namespace agents::sql
