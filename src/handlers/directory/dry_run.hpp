#pragma once

#include "handlers/directory/directory_handler.hpp"

namespace agents::handlers {

// The state that `change` would lead to. It edits the capture `present`, and not the resource.
Result<Manifest> change_captured(const DirectoryHandler& resource, const HandlerConfig& config,
                                 const Manifest& present, const Change& change, const Job& job);

}  // namespace agents::handlers
