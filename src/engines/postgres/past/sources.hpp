#pragma once

#include "engines/postgres/merge/versions.hpp"
#include "rows/past/sources.hpp"

namespace agents::engines::postgres {

[[nodiscard]] rows::Sources sources_of(const Version& state);

// The name of the source that would give other answers without the entry; empty if there is none.
[[nodiscard]] std::string source_relying_on(const Item& item, const EntryIndex& entries);

}  // namespace agents::engines::postgres
