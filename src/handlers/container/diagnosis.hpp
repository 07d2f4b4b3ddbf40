#pragma once

#include <vector>

#include "agents/diagnosis.hpp"
#include "handlers/container/capture.hpp"

namespace agents::handlers::container {

Result<std::vector<Finding>> diagnose_container(const Root& root, const Scope& scope,
                                                const Context& context);

}  // namespace agents::handlers::container
