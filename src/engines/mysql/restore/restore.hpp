#pragma once

#include <memory>

#include "agents/checkpointable.hpp"
#include "engines/mysql/client/address.hpp"

namespace agents::engines::mysql {

// As Checkpointable::begin_restore. If only rows of InnoDB tables differ, they return in one
// transaction. Every other step is first tried under other names, and the steps are taken in a way
// that can be repeated.
Result<std::unique_ptr<Restore>> begin_restore(const Address& address, const Manifest& target,
                                               const Job& job);

}  // namespace agents::engines::mysql
