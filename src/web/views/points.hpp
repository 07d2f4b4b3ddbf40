#pragma once

#include <string>
#include <vector>

#include "web/parts.hpp"

namespace agents::web {

// The present, whose value is empty, and then the recent states of the selected resources.
Result<std::vector<Choice>> recent_points(const Visit& visit, const std::string& selector);

}  // namespace agents::web
