#pragma once

#include <memory>

#include "agents/checkpointable.hpp"
#include "agents/handler.hpp"

namespace agents::engines::sqlite {

// A database is restored in one transaction of its own, so open connections stay valid and see
// the result. Its journal mode stays as it is.
Result<std::unique_ptr<Restore>> begin_restore(const HandlerConfig& config, const Manifest& target,
                                               const Job& job);

// The same, towards the merge into what it finds under the lock.
Result<std::unique_ptr<Restore>> begin_merge(const HandlerConfig& config, Merge& merge,
                                             const Job& job);

}  // namespace agents::engines::sqlite
