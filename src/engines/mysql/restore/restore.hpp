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

// As Checkpointable::begin_merge: the same, to a target that is worked out under the lock.
Result<std::unique_ptr<Restore>> begin_merge(const Address& address, Merge& merge, const Job& job);

}  // namespace agents::engines::mysql
