#pragma once

#include <memory>
#include <string>
#include <vector>

#include "agents/viewable.hpp"

namespace agents::s3 {

// Reads and lists captured objects. Paths mean what they do in operations.hpp.
Result<std::unique_ptr<ResourceHandler>> view_objects(const Manifest& state,
                                                      const std::vector<std::string>& hidden,
                                                      const Job& job);

}  // namespace agents::s3
