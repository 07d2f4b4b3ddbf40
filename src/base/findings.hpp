#pragma once

#include <string>
#include <string_view>

#include "agents/diagnosis.hpp"

namespace agents {

// The refusal that a checkpoint or a rollback would meet, as a fatal finding.
[[nodiscard]] Finding as_finding(const Error& error, std::string object = {});

// One line, which names the resource.
[[nodiscard]] std::string as_warning(std::string_view resource, const Finding& finding);

}  // namespace agents
