#pragma once

#include "agents/operations.hpp"
#include "cli/invocation.hpp"

namespace agents::cli {

// The content that --data or --file gives, or else standard input. A source that may never end
// fails at its limit.
Result<ByteSource> open_input(Invocation& call);

}  // namespace agents::cli
