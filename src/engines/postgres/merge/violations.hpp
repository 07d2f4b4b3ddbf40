#pragma once

#include <string>
#include <vector>

#include "agents/conflicts.hpp"
#include "engines/postgres/checkpoint/capture.hpp"

namespace agents::engines::postgres {

// Whether the error is the link's last, and says that rows or definitions do not fit together.
[[nodiscard]] bool is_misfit(const Link& link, const Error& error);

// The conflicts behind such an error. `culprit` names what was being written, if that is known.
// The open transaction must be back at `present`.
[[nodiscard]] std::vector<Conflict> conflicts_behind(Link& link, const Error& error,
                                                     const std::string& culprit,
                                                     const Capture& present,
                                                     const rows::Snapshot& goal);

}  // namespace agents::engines::postgres
