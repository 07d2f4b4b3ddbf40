#pragma once

#include <string>
#include <vector>

#include "tree/entry.hpp"

namespace agents::tree {

// What differs but for the content and the mode: "owner 0:0 → 33:33", "ACL added".
[[nodiscard]] std::vector<std::string> describe_metadata(const Entry& before, const Entry& after);

}  // namespace agents::tree
