#pragma once

#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

Result<ResourceChanges> compare(const BoundResource& resource, const Manifest& before,
                                const Manifest& after, const DiffLimits& limits, const Job& job);

// Whether a restore from one to the other would change nothing. Only this may decide that, since
// compare() shows no more than a person can read.
Result<bool> is_same_state(const BoundResource& resource, const Manifest& before,
                           const Manifest& after, const Job& job);

// Compares a checkpoint's member with the resource as it is now. Nothing is stored.
Result<ResourceChanges> diff_with_present(UnitOfWork& unit, const BoundResource& resource,
                                          const catalog::Member& member, const Scope& scope,
                                          const DiffLimits& limits, const Context& context);

}  // namespace agents::workspace
