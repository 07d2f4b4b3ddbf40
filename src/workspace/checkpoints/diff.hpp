#pragma once

#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

Result<ResourceChanges> compare(const BoundResource& resource, const Manifest& before,
                                const Manifest& after, const DiffLimits& limits, const Job& job);

// Whether a restore from one to the other would change nothing. Only this may decide that, since
// compare() shows no more than a person can read.
Result<bool> is_same_state(const BoundResource& resource, const Manifest& before,
                           const Manifest& after, const Job& job);

}  // namespace agents::workspace
