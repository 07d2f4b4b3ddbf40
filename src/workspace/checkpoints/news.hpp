#pragma once

#include <span>
#include <string>
#include <vector>

#include "workspace/unit_of_work.hpp"

// What a checkpoint warns of. Each thing is said once, so that people read it. Call these before
// the checkpoint is recorded.
namespace agents::workspace {

// What the member does not cover, unless the resource's latest checkpoint lacked it too.
Result<std::vector<std::string>> new_gaps_in(const UnitOfWork& unit, const catalog::Member& member);

// The same for each member, and the findings about each resource that has no checkpoint yet.
Result<std::vector<std::string>> news_of(const UnitOfWork& unit, std::span<const BoundResource> set,
                                         const catalog::Checkpoint& checkpoint,
                                         const Context& context);

}  // namespace agents::workspace
