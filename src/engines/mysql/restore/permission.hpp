#pragma once

#include "engines/mysql/restore/plan.hpp"

namespace agents::engines::mysql {

// A warning for the programs that the server would not let this login create again.
Result<std::vector<std::string>> barred_by_binary_log(Link& link, const Inventory& inventory);

// Fails with kPermissionDenied, saying what to grant, unless the login may take every step.
Result<void> check_permission(Link& link, const Plan& plan, const Inventory& present,
                              const Inventory& target);

}  // namespace agents::engines::mysql
