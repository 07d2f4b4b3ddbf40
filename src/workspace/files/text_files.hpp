#pragma once

#include <string_view>

#include "workspace/unit_of_work.hpp"

// A file's own bytes, whatever the kind of resource. They come from the handler's read, so what it
// refuses there stays out of reach.
namespace agents::workspace {

Result<void> read_text(const BoundResource& resource, std::string_view path, const ByteSink& sink,
                       const Context& context);

}  // namespace agents::workspace
