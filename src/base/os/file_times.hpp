#pragma once

#include <ctime>
#include <optional>
#include <string>

// How far a file's times can be trusted to tell that it has not been written.
namespace agents {

// Stays the same until the machine starts again or its clock is set. Nothing if that is not known.
[[nodiscard]] std::optional<std::string> clock_epoch();

// Whether the file lies on a local file system that is known to stamp each write by this machine's
// clock.
[[nodiscard]] bool stamps_every_write(int descriptor);

// Files are stamped by a clock that moves in ticks of some milliseconds. This waits until it has
// passed the time. False if that lies in the future.
[[nodiscard]] bool wait_for_tick_after(const std::timespec& time);

// A write moves the times first and the bytes later. This waits for those that are under way, and
// moves the descriptor's position. False if it cannot.
[[nodiscard]] bool wait_for_writes(int descriptor);

}  // namespace agents
