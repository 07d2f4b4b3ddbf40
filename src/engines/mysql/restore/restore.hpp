#pragma once

#include <memory>

#include "agents/checkpointable.hpp"
#include "engines/mysql/client/address.hpp"

namespace agents::engines::mysql {

// As Checkpointable::begin_restore. If only rows of InnoDB tables differ, and no trigger would
// fire, they return in one transaction. Otherwise it first builds what is to be created under other
// names, and then goes step by step, in a way that can be repeated.
Result<std::unique_ptr<Restore>> begin_restore(const Address& address, const Manifest& target,
                                               const Job& job);

}  // namespace agents::engines::mysql
