#pragma once

#include <map>
#include <string>
#include <vector>

#include "agents/context.hpp"
#include "agents/result.hpp"

namespace agents {

// A program to run. No shell is involved. Other users can see the arguments, so a secret belongs
// in the environment or the input.
struct Program {
  std::vector<std::string> arguments;              // The first is looked up on the PATH.
  std::map<std::string, std::string> environment;  // On top of this process's.
  std::string input;
};

struct ProgramResult {
  int status = 0;  // 128 plus the signal's number if one ended it.
  std::string out;
  std::string err;
};

// Runs it to its end; a cancellation kills it. Fails with kNotFound if there is no such program.
Result<ProgramResult> run_program(Program program, const Context& context);

}  // namespace agents
