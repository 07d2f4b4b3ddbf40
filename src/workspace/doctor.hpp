#pragma once

#include <vector>

#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

// What the resource's handler finds, if it has that ability, with secrets masked.
Result<std::vector<Finding>> findings_of(const UnitOfWork& unit, const BoundResource& resource,
                                         const Scope& scope, const Context& context);

}  // namespace agents::workspace
