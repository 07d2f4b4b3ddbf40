#pragma once

#include <vector>

#include "workspace/unit_of_work.hpp"

namespace agents::workspace {

// A resource that is a folder or a file on this machine.
struct LocalFiles {
  const ResourceRecord* record = nullptr;
  fs::path path;
};

// HandlerConfig::readable: those of them that the unit reaches, without the state folder, secrets
// and, in a restricted view, what any of them hides.
//
// They come in the order in which a relative path is looked up. The one without a path stands for
// the working folder, where the search ends.
[[nodiscard]] std::vector<ReadableFolder> readable_folders(UnitOfWork& unit,
                                                           const std::vector<LocalFiles>& all);

}  // namespace agents::workspace
