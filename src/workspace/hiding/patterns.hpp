#pragma once

#include <string>
#include <vector>

#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

// What the view hides of a resource; nothing unless it is restricted. A sandbox hides what its
// original does. A folder also hides what the resources around it and inside it do, and the files
// of the databases that have hidden columns.
[[nodiscard]] std::vector<std::string> hidden_in(const UnitOfWork& unit,
                                                 const ResourceRecord& record);

}  // namespace agents::workspace
