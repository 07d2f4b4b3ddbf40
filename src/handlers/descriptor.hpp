#pragma once

#include <vector>

#include "agents/handler.hpp"
#include "agents/types.hpp"

namespace agents::handlers {

// All that the rest of the program knows of a built-in type.
struct Descriptor {
  ResourceTypeDefinition type;  // Its name, aliases and fields.
  HandlerFactory factory;       // Null for a family, and where the parent type's serves.
};

using Descriptors = std::vector<Descriptor>;

// Each is in the `descriptors.cpp` of its kind's folder.
[[nodiscard]] Descriptors container_descriptors();
[[nodiscard]] Descriptors database_descriptors();
[[nodiscard]] Descriptors directory_descriptors();
[[nodiscard]] Descriptors lsp_descriptors();
[[nodiscard]] Descriptors s3_descriptors();

}  // namespace agents::handlers
