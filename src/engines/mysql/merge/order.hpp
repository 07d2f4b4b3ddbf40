#pragma once

#include <string>
#include <vector>

#include "base/three.hpp"

namespace agents::engines::mysql {

// All names of ours and theirs, in the order of the side that has changed it. One that only the
// other side has follows its neighbour there.
[[nodiscard]] std::vector<std::string> merged_order(const Three<std::vector<std::string>>& orders);

}  // namespace agents::engines::mysql
