#pragma once

#include <memory>

#include "engines/mysql/client/link.hpp"
#include "sql/metadata.hpp"

namespace agents::engines::mysql {

// The catalog as a database client shows it. Each database is its own one schema. The session must
// outlive it.
[[nodiscard]] std::unique_ptr<sql::Metadata> make_browser(Link& link);

}  // namespace agents::engines::mysql
