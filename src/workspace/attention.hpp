#pragma once

#include <vector>

#include "store/census.hpp"
#include "workspace/names.hpp"

// What `status` points out in the history and the store, each with its fix.
namespace agents::workspace {

[[nodiscard]] Finding as_attention(const UnfinishedRollback& rollback);

// The steps of these resources that have no recorded end, until a manual checkpoint or a restore
// follows them. A tool call gets an hour to end.
Result<std::vector<Finding>> unended_steps(const UnitOfWork& unit, const Records& records);

// A project that cannot be kept within its size, or whose last thinning failed.
[[nodiscard]] std::vector<Finding> trouble_with_disk(const catalog::Home& home,
                                                     const ProjectStatus& status);
[[nodiscard]] std::vector<Finding> trouble_with_packs(const catalog::Home& home,
                                                      const store::Footprint& footprint);

}  // namespace agents::workspace
