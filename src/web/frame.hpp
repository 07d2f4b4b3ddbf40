#pragma once

#include <string>

#include "web/site.hpp"

namespace agents::web {

// The whole document: the menu, any notice that the URL names, and the page.
[[nodiscard]] std::string framed(const Visit& visit, const Page& page);

[[nodiscard]] Page failure_page(const Visit& visit, const Error& error);

}  // namespace agents::web
