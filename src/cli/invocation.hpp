#pragma once

#include "agents/workspace.hpp"
#include "base/errors.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"

namespace agents::cli {

// What a running command works with.
struct Invocation {
  const Arguments& arguments;
  Console& console;
  const Workspace& workspace;
  Context context;

  // The resource that the first operand names.
  Result<ResourceHandle> resource() const { return workspace.resource(arguments.operand(0)); }
};

}  // namespace agents::cli
