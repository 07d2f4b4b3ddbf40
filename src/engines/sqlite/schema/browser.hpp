#pragma once

#include <memory>

#include "base/lite.hpp"
#include "sql/metadata.hpp"

namespace agents::drivers::sqlite {

// The catalog as a database client shows it. Each attached file is a database with one schema of
// the same name. `database` must outlive it.
[[nodiscard]] std::unique_ptr<sql::Metadata> make_browser(const lite::Database& database);

}  // namespace agents::drivers::sqlite
