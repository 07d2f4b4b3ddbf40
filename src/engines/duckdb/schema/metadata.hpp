#pragma once

#include <memory>

#include "engines/duckdb/client/instance.hpp"
#include "sql/metadata.hpp"

namespace agents::engines::duckdb {

// The catalog as the session sees it. A database that is not attached stands for the current one.
[[nodiscard]] std::unique_ptr<sql::Metadata> make_metadata(const Instance& instance, Link& session);

}  // namespace agents::engines::duckdb
