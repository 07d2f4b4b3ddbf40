#pragma once

#include "sql/driver.hpp"

namespace agents::engines::duckdb {

[[nodiscard]] const sql::Driver& driver();

}  // namespace agents::engines::duckdb
