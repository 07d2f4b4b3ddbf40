#pragma once

#include "engines/engine.hpp"
#include "engines/postgres/client/address.hpp"

namespace agents::engines::postgres {

// As Engine::dry_run. Nothing if a statement cannot run in a transaction, or if a sequence or
// the planner's statistics cannot be made part of one.
Result<std::optional<ResourceChanges>> dry_run(Address address, const Trial& trial, const Job& job);

}  // namespace agents::engines::postgres
