#pragma once

#include "drivers/engine.hpp"
#include "drivers/mysql/address.hpp"

namespace agents::drivers::mysql {

// As Engine::rehearse. Nothing unless Footprint accepts every statement.
[[nodiscard]] Result<std::optional<ResourceChanges>> rehearse(Address address, const Trial& trial,
                                                              const Job& job);

}  // namespace agents::drivers::mysql
