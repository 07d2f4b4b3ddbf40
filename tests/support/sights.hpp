#pragma once

#include <map>
#include <string>
#include <vector>

#include "agents/resource_handle.hpp"

namespace agents::test {

// All that can be read of a resource: each listing, file, table and view, under its name.
using Sights = std::map<std::string, std::string>;

// A database's rows are sorted and have their types. Elsewhere it looks below `folders`.
[[nodiscard]] Sights sights_of(const ResourceHandle& resource,
                               const std::vector<std::string>& folders);

// What could be read at the time must be read alike from the past.
void expect_same_sights(const Sights& past, const Sights& at_the_time);

}  // namespace agents::test
