#pragma once

#include "engines/duckdb/client/instance.hpp"
#include "sql/hiding/lineage.hpp"

namespace agents::engines::duckdb {

Result<sql::Lineage> read_lineage(const Instance& instance);

}  // namespace agents::engines::duckdb
