#pragma once

#include <memory>

#include "agents/checkpointable.hpp"
#include "engines/postgres/client/address.hpp"
#include "engines/postgres/restore/schema_plan.hpp"

namespace agents::engines::postgres {

// A restore that fails or would be inexact starts over, in the same transaction, with a wider
// scope.
Result<std::unique_ptr<Restore>> begin_restore(Address address, const Manifest& target,
                                               RebuildScope rebuild_scope, const Job& job);

// As Checkpointable::begin_merge.
Result<std::unique_ptr<Restore>> begin_merge(Address address, Merge& merge, const Job& job);

}  // namespace agents::engines::postgres
