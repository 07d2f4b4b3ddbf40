#pragma once

#include "sql/driver.hpp"

namespace agents::drivers::dbx_client {

// Starts a process of the resource's agent for each connection.
[[nodiscard]] const sql::Driver& driver();

}  // namespace agents::drivers::dbx_client
