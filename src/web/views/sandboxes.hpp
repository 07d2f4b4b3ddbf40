#pragma once

#include "web/site.hpp"

namespace agents::web {

// The one that the URL names, if the site shows it or its original.
Result<SandboxInfo> chosen_sandbox(const Visit& visit);

}  // namespace agents::web
