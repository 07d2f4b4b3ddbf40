#pragma once

#include <memory>

#include "drivers/mysql/session.hpp"
#include "sql/metadata.hpp"

namespace agents::drivers::mysql {

// The catalog as a database client shows it. Each database is its own one schema. The session must
// outlive it.
[[nodiscard]] std::unique_ptr<sql::Metadata> make_browser(Session& session);

}  // namespace agents::drivers::mysql
