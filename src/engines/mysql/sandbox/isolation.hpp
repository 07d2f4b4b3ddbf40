#pragma once

#include "engines/engine.hpp"
#include "engines/mysql/client/address.hpp"

namespace agents::engines::mysql {

// As Engine::isolate. A script that only changes InnoDB rows is told from others' work by
// snapshots, and one that LOCK TABLES admits by a lock. Any other is only run if nobody is writing
// the tables that it can reach, and takes just those from the second reading.
Result<std::optional<Transition>> isolate(const Address& address, bool confined, const Trial& trial,
                                          const Job& job);

}  // namespace agents::engines::mysql
