#pragma once

#include <optional>

#include "handlers/container/coverage.hpp"
#include "handlers/container/site.hpp"

namespace agents::handlers::container {

// Captures what a complete survey has found, and reads only what differs from `previous`. Nothing
// if the container's programs fail.
Result<std::optional<Manifest>> refresh(const Site& site, const Coverage& coverage, Survey found,
                                        const tree::Tree& previous, const Job& job);

}  // namespace agents::handlers::container
