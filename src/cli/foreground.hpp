#pragma once

#include <string>
#include <vector>

#include "cli/console.hpp"

namespace agents::cli {

struct Ending {
  int status = 0;  // As a shell gives it: 128 plus the signal's number if one ended the program.
  int signal = 0;
};

// Runs a program to its end as a shell would, on this process's terminal and streams. Signals that
// would end this process meanwhile go to the program instead. Where the result is to be JSON, its
// standard output goes to standard error.
[[nodiscard]] Ending execute(Console& console, const std::vector<std::string>& words);

// Lets this process open as many files as the system allows. A program that it runs in the
// foreground gets the old limit.
void raise_file_limit();

}  // namespace agents::cli
