#pragma once

#include <memory>

#include "engines/postgres/client/link.hpp"
#include "sql/metadata.hpp"

namespace agents::engines::postgres {

// The catalog as a database client shows it. The link must outlive it.
[[nodiscard]] std::unique_ptr<sql::Metadata> make_browser(Link& link);

}  // namespace agents::engines::postgres
