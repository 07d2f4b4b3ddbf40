#pragma once

#include <memory>

#include "engines/postgres/client/link.hpp"
#include "sql/metadata.hpp"

namespace agents::engines::postgres {

// The link must outlive it.
[[nodiscard]] std::unique_ptr<sql::Metadata> make_metadata(Link& link);

}  // namespace agents::engines::postgres
