#pragma once

#include <string>
#include <vector>

#include "agents/checkpointable.hpp"
#include "base/os/file.hpp"

namespace agents::s3 {

// Writes each captured object as a file below `folder`, which is new. Returns a line for each key
// that no file can be named after.
Result<std::vector<std::string>> export_objects(const Manifest& state, const fs::path& folder,
                                                const Job& job);

}  // namespace agents::s3
