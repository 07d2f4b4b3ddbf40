#pragma once

#include <cstddef>
#include <functional>

#include "agents/result.hpp"

namespace agents {

inline constexpr std::size_t kParallelRequests = 8;

// parallel_for() for work that mostly waits for a server. However calls nest, kParallelRequests
// threads work at once, whatever the number of cores.
Result<void> parallel_requests(std::size_t count,
                               const std::function<Result<void>(std::size_t)>& work);

}  // namespace agents
