#pragma once

#include <string>
#include <vector>

#include "agents/checkpointable.hpp"

namespace agents {

// Something that a checkpoint would miss, or a rollback could not do.
struct Finding {
  std::string object;   // What it is about, such as "auth.users"; empty for the whole resource.
  std::string problem;  // A sentence that can stand alone.
  std::string fix;      // The grant, setting or command that mends it; empty if there is none.
  bool fatal = false;   // A checkpoint, or the rollback of a plain change, would be refused.
};

struct Diagnosis {
  std::string resource;
  bool restorable = true;  // No finding is fatal.
  std::vector<Finding> findings;
};

// The ability to say beforehand what will not work.
class Diagnosable {
 public:
  virtual ~Diagnosable() = default;

  // Only what applies to this resource and this login. It changes nothing, keeps no other program
  // waiting, and reads no content. Where a capture's `not_covered` has a line about the same thing,
  // the finding's `problem` is that line.
  [[nodiscard]] virtual Result<std::vector<Finding>> diagnose(const Scope& scope,
                                                              const Context& context) = 0;
};

}  // namespace agents
