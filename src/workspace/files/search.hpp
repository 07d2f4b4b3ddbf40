#pragma once

#include <string_view>

#include "agents/search.hpp"
#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

// As ResourceHandle::search().
Result<SearchResult> search_files(const BoundResource& resource, std::string_view pattern,
                                  const SearchOptions& options, const Context& context);

}  // namespace agents::workspace
