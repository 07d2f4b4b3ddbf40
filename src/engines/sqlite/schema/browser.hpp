#pragma once

#include <memory>

#include "base/sqlite_api.hpp"
#include "sql/metadata.hpp"

namespace agents::engines::sqlite {

// The catalog as a database client shows it. Each attached file is a database with one schema of
// the same name. `database` must outlive it.
[[nodiscard]] std::unique_ptr<sql::Metadata> make_browser(const sqlite_api::Database& database);

}  // namespace agents::engines::sqlite
