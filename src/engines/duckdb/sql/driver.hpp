#pragma once

#include "sql/driver.hpp"

namespace agents::drivers::duckdb {

[[nodiscard]] const sql::Driver& driver();

}  // namespace agents::drivers::duckdb
