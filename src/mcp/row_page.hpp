#pragma once

#include <string>
#include <string_view>

#include "agents/resource_handle.hpp"
#include "mcp/pages.hpp"

namespace agents::mcp {

// One page of a query's result, as JSON. Cells are whole, unless a row fills a page by itself.
Result<std::string> query_page(const ResourceHandle& resource, std::string_view sql, Window window,
                               const Context& context);

}  // namespace agents::mcp
