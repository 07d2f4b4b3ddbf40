#pragma once

#include "engines/engine.hpp"
#include "engines/mysql/client/address.hpp"

namespace agents::engines::mysql {

// As Engine::dry_run. Nothing unless Footprint accepts every statement.
Result<std::optional<ResourceChanges>> dry_run(Address address, const Trial& trial, const Job& job);

}  // namespace agents::engines::mysql
