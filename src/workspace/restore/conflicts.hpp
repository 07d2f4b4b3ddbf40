#pragma once

#include <set>
#include <string>
#include <vector>

#include "workspace/restore/journal.hpp"

namespace agents::workspace {

// Fills in each conflict's resource and, as far as the history tells, the newest step that has
// changed its row, table or file. `present` is the state that the merge found.
void name_later_steps(UnitOfWork& unit, const BoundResource& resource, const Manifest& present,
                      const RestoreReason& reason, const Job& job,
                      std::vector<Conflict>& conflicts);

// Fails unless every table and path of the selection is among those that the merges have found.
Result<void> check_found(const Selection& selection, const std::set<std::string>& found);

}  // namespace agents::workspace
