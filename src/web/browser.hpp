#pragma once

#include <string_view>

#include "agents/context.hpp"
#include "base/os/temporary_folder.hpp"

namespace agents::web {

// Starts $BROWSER, or else the desktop's browser, and does not wait for it. Other users can read a
// program's arguments, so it gets a private file that leads on to `url`. That lasts as long as the
// result.
Result<TemporaryFolder> open_in_browser(std::string_view url, const Context& context);

}  // namespace agents::web
