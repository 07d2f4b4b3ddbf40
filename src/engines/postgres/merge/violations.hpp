#pragma once

#include <string>

#include "agents/conflicts.hpp"
#include "engines/postgres/merge/violation_survey.hpp"

namespace agents::engines::postgres {

// Whether the error is the link's last, and says that rows or definitions do not fit together.
[[nodiscard]] bool is_misfit(const Link& link, const Error& error);

[[nodiscard]] Conflict to_conflict(const Violation& violation);

// The conflict behind such an error. `culprit` names what was being written, if that is known.
[[nodiscard]] Conflict conflict_behind(const Refusal& refusal, const Error& error,
                                       const std::string& culprit, const rows::Snapshot& goal);

}  // namespace agents::engines::postgres
