#pragma once

#include "agents/history.hpp"
#include "remote/repository.hpp"

namespace agents::remote {

// Reads every object, trusting no cache. Afterwards a push relies on nothing that was damaged.
// Damage without a checkpoint's id is that of an object which no checkpoint can be told for.
Result<VerifyResult> verify(Repository& repository, const Context& context);

}  // namespace agents::remote
