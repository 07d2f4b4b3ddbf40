#pragma once

#include "project/clients/description.hpp"

namespace agents::project {

// Whether the client, working in that folder, finds its own hooks as they were installed.
[[nodiscard]] bool has_own_hooks(Client client, const fs::path& folder);

}  // namespace agents::project
