#pragma once

#include <vector>

#include "agents/diagnosis.hpp"
#include "engines/mysql/client/address.hpp"

namespace agents::engines::mysql {

// As Engine::diagnose.
Result<std::vector<Finding>> diagnose(const Address& address, const Scope& scope,
                                      const Context& context);

}  // namespace agents::engines::mysql
