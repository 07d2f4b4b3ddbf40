#pragma once

#include <memory>

#include "sql/metadata.hpp"
#include "sql/records.hpp"

namespace agents::engines::duckdb {

// The catalog as a database client shows it. A database that is not attached stands for the current
// one.
[[nodiscard]] std::unique_ptr<sql::Metadata> make_browser(sql::Lookup lookup);

}  // namespace agents::engines::duckdb
