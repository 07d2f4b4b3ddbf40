#pragma once

#include <chrono>
#include <stop_token>

namespace agents {

// Sleeps. False if a stop was requested, which ends it early.
bool pause_for(std::chrono::steady_clock::duration duration, const std::stop_token& stop);

}  // namespace agents
