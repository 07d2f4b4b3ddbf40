#pragma once

#include <string>
#include <vector>

#include "workspace/names.hpp"

namespace agents::workspace {

// The resources that a checkpoint of `records` holds. The others are named in `skipped`.
Result<std::vector<BoundResource>> bind_members(UnitOfWork& unit, const Records& records,
                                                std::vector<std::string>& skipped);

// Records the checkpoint. An automatic one may take an equal one's id instead, which gives true.
Result<bool> record_unless_equal(UnitOfWork& unit, catalog::Checkpoint& checkpoint,
                                 const Context& context);

[[nodiscard]] CheckpointResult result_of(const catalog::Checkpoint& checkpoint,
                                         std::vector<std::string> warnings);

}  // namespace agents::workspace
