#pragma once

#include <cstdint>
#include <string_view>

#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

// Puts good copies of those chunks that the remote has into the unit's store, commits them, and
// says how many they are.
Result<std::uint64_t> fetch_chunks(UnitOfWork& unit, std::string_view remote,
                                   const store::DigestSet& wanted, const Context& context);

}  // namespace agents::workspace
