#pragma once

#include <memory>

#include "base/sqlite_api.hpp"
#include "sql/metadata.hpp"

namespace agents::engines::sqlite {

// Each attached file is a database with one schema of
// the same name. `database` must outlive it.
[[nodiscard]] std::unique_ptr<sql::Metadata> make_metadata(const sqlite_api::Database& database);

// What that calls the primary key of a table whose key is its rowid. SQLite has no such index.
inline constexpr std::string_view kRowidIndex = "PRIMARY";

// In key order.
Result<std::vector<std::string>> read_primary_key(const sqlite_api::Database& database,
                                                  std::string_view schema, std::string_view table);

}  // namespace agents::engines::sqlite
