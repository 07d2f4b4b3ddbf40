#pragma once

#include <functional>
#include <string>
#include <vector>

#include "engines/postgres/checkpoint/capture.hpp"

namespace agents::engines::postgres {

// A row that breaks a constraint, or is in the way of one that would.
struct Violation {
  std::string state;  // The SQLSTATE with which the server would refuse it.
  std::string table;
  std::string constraint;
  std::string column;  // Only for a NOT NULL.
  std::vector<Cell> key;
};

// The server stops at the first violation. This looks for all that the goal's rows would cause,
// and leaves no trace. The goal must have the definitions of `present`, where the open transaction
// must be. It passes over exclusion constraints, and what the login cannot read.
Result<void> survey_violations(Link& link, const Capture& present, const rows::Snapshot& goal,
                               const std::function<void(const Violation&)>& sink, const Job& job);

}  // namespace agents::engines::postgres
