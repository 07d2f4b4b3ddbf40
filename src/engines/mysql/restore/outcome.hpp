#pragma once

#include <string>
#include <vector>

#include "engines/mysql/restore/plan.hpp"

namespace agents::engines::mysql {

// Where a rollback has led.
struct Outcome {
  State state;
  std::vector<std::string> shortfalls;  // How that differs from the target, by name.
};

// Reads the definitions and counters back; the rows were verified as they were written. Fails if
// something that the plan created is missing, unless the server has `refused` it.
Result<Outcome> read_outcome(Link& link, const Plan& plan, const std::vector<Obstacle>& refused,
                             const State& before, const State& target, const Job& job);

}  // namespace agents::engines::mysql
