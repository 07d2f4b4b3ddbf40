#pragma once

#include "engines/mysql/checkpoint/state.hpp"

namespace agents::engines::mysql {

// A state of the first format as the present one has it. What it did not capture is taken from the
// newer state wherever that has the same object, row or value, so that it neither counts as a
// change nor is lost in a restore. Rows that gain something are stored anew.
Result<State> upgraded(State old, const State& newer, const Job& job);

}  // namespace agents::engines::mysql
