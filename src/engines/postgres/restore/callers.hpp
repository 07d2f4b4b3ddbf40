#pragma once

#include <set>
#include <span>

#include "engines/postgres/schema/archive.hpp"

namespace agents::engines::postgres {

// The functions whose results may change with those entries, directly or by way of others. The
// server records no dependency for a body that is a string, so this goes by the names in it.
[[nodiscard]] std::set<const Entry*> callers_of(std::span<const Entry* const> changed,
                                                const Entries& entries);

}  // namespace agents::engines::postgres
