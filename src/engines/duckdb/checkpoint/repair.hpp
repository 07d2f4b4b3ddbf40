#pragma once

#include "agents/repairable.hpp"
#include "base/os/file.hpp"

namespace agents::engines::duckdb {

// It names the tables that have lost a block. To learn those, it has DuckDB open what is left of
// the file, in a folder below `scratch`.
[[nodiscard]] std::unique_ptr<Repair> begin_repair(DamageTest is_damaged, const fs::path& scratch,
                                                   const Job& job);

}  // namespace agents::engines::duckdb
