#pragma once

#include "handlers/container/mounts.hpp"
#include "handlers/container/survey.hpp"

namespace agents::handlers::container {

// A container as it was found to be.
struct Site {
  Container container;
  Inspection inspection;
  Mounts mounts;
  Abilities abilities;
  FileUse use;

  // The engine's command that writes an archive of a path. Its members start at the folder above.
  [[nodiscard]] Words archive_of(const std::string& path) const {
    if (path == "/") return {"export", container.name()};
    return {"cp", container.name() + ":" + path, "-"};
  }
};

}  // namespace agents::handlers::container
