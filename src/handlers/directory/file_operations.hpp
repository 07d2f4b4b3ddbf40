#pragma once

#include "agents/checkpointable.hpp"
#include "handlers/directory/confined_path.hpp"

namespace agents::handlers {

Result<void> check_regular(const ConfinedPath& path, const Stat& status);

Result<void> read_bytes(const ConfinedPath& path, const ByteSink& sink, const Context& context);

// Replaces the file in one durable step, and creates missing folders. It keeps its mode, owner and
// attributes, stays sparse, and its other hard links get the new file too, where a checkpoint of
// the resource covers them.
Result<WriteResult> write_bytes(const ConfinedPath& path, const ByteSource& source,
                                const HandlerConfig& config, const Context& context);

// A folder goes with all that is in it.
Result<DeleteResult> remove_path(const ConfinedPath& path);
[[nodiscard]] DeleteResult removal_of(const ConfinedPath& path, bool existed);

// Fails if something exists at or below `path` that a capture under `scope` leaves out.
Result<void> check_captured(const ConfinedPath& path, const Scope& scope);

}  // namespace agents::handlers
