#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "agents/changes.hpp"
#include "agents/context.hpp"
#include "agents/operations.hpp"

namespace agents::engines::duckdb {

enum class DataFormat { kCsv, kParquet };

// Hands over all the bytes of one version of a file.
using DataFile = std::function<Result<void>(const ByteSink&)>;

// Compares two versions of a file as a table called `name`. Rows are paired by a key where one is
// evident, and their order does not count. Fails if DuckDB is missing, or cannot read either.
Result<DatabaseChanges> compare_data_files(DataFormat format, const std::string& name,
                                           const DataFile& before, const DataFile& after,
                                           std::size_t max_rows, const Context& context);

}  // namespace agents::engines::duckdb
