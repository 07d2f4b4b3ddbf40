#pragma once

#include <vector>

#include "agents/diagnosis.hpp"
#include "s3/client.hpp"

namespace agents::s3 {

// It lists the prefix, and judges the access key's rights by the first object.
Result<std::vector<Finding>> diagnose_prefix(Client& client, const Scope& scope,
                                             const Context& context);

}  // namespace agents::s3
