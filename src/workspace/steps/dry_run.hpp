#pragma once

#include <string_view>

#include "workspace/steps/undoable.hpp"

namespace agents::workspace {

// What a write or delete of `path` would change. It is refused where the real one would be. Neither
// the resource, the store nor the history keeps a trace of it.
Result<ChangeRecord> run_dry(UnitOfWork& unit, const BoundResource& resource, std::string_view path,
                             const WriteOptions& options, const Change& change,
                             const Context& context);

}  // namespace agents::workspace
