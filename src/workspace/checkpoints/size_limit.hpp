#pragma once

#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

// About how many bytes the next checkpoint would take in beyond what the last one holds.
Result<std::uint64_t> uncaptured_size(UnitOfWork& unit, const BoundResource& resource,
                                      const Context& context);

// Fails with kConfirmationRequired if the checkpoint before a write or delete would take in more
// than $AGENTS_CHECKPOINT_LIMIT beyond what the resource's last one holds. Reads none of its data.
Result<void> check_size_limit(UnitOfWork& unit, const BoundResource& resource,
                              const Context& context);

}  // namespace agents::workspace
